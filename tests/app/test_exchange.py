"""Importing and exporting from the window."""

import shutil

import pytest
from msgspec.structs import replace

from meshpin.pipeline.events import Progress
from meshpin.pipeline.exchange import EXPORTERS, IMPORTERS


def test_every_format_is_offered_with_its_own_options(user):
    shown = []

    def leaf_through(dialog):
        for index in range(dialog.choice.count()):
            dialog.choice.setCurrentIndex(index)
            shown.append((dialog.format, {name for name, control in dialog.controls.items() if control.isVisible()}))
        dialog.reject()

    for key in ("Ctrl+I", "Ctrl+E"):
        user.answers = [leaf_through]
        user.press(key)
    assert shown == [(each, {o.name for o in each.options}) for each in (*IMPORTERS.values(), *EXPORTERS.values())]


def test_awkward_paths_survive_every_export_and_none_overwrites(user, scene, tmp_path):
    copies = [tmp_path / folder / "椅子 é.PNG" for folder in ("数据", "zweite")]
    for copy, photo in zip(copies, scene.photos, strict=False):
        copy.parent.mkdir()
        shutil.copy(photo, copy)
    user.drop(*copies)
    user.wait_for_files()
    for row in (3, 4):
        user.go_to(row)
        user.press("H", "Return", "C")
    for name, each in EXPORTERS.items():
        dest = tmp_path / f"出 {name}{each.suffix}"
        user.export(name, dest)
        message = user.read_message()
        assert dest.exists() and (name == "bop-results" or "2 poses" in message)
        user.export(name, dest)
        assert "is never overwritten" in user.questions[-1]
    assert user.notices == ""


def test_a_failing_exporter_is_reported_and_the_work_survives(user, project, tmp_path, monkeypatch):
    def faulty(*_, **__):
        yield Progress("Exporting", 0.5)
        raise KeyError("mask")

    monkeypatch.setattr("meshpin_app.shell.projects.export_data", faulty)
    user.press("Return", "C")
    user.export("coco", tmp_path / "set")
    user.wait_for_files()
    assert "That failed (KeyError: 'mask')" in user.notices and project.photos()[0].complete
    user.press("Ctrl+Z")
    assert not user.selection.photo.complete


def test_imported_pins_are_reported_and_no_undo_takes_them_away(user, scene, tmp_path):
    points = scene.mesh.vertices[::7]
    pixels = user.selection.photo.camera.project(scene.truth.apply(points))
    rows = [",".join(map(str, ["room 1.png", "chair.ply", *uv, *xyz])) for uv, xyz in zip(pixels, points, strict=True)]
    (tmp_path / "pins.csv").write_text("\n".join(["photo,model,u,v,x,y,z", *rows]))
    user.space.editor.edit("Name", replace(user.selection.photo, scene="hall"))
    user.import_("pins", tmp_path / "absent.csv")
    assert "absent.csv: cannot be read" in user.questions[-1]
    user.import_("pins", f'"{tmp_path / "pins.csv"}"')
    user.wait_for_files()
    [instance] = user.selection.photo.instances
    assert instance.is_accepted and scene.error(instance.camera_from_model, instance.camera) == pytest.approx(
        0, abs=0.1
    )
    user.press("Ctrl+Z")
    assert user.selection.photo.instances == (instance,) and user.selection.photo.scene == ""
