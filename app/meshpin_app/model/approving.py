"""A second person's verdict on the selected instance."""

from meshpin.project import Instance, team
from meshpin.project.records import user_name
from meshpin_app.model.editor import Editor
from meshpin_app.model.selection import Selection


def to_approve(selection: Selection) -> list[Instance]:
    return [each for each in selection.instances if team.may_approve(each, user_name())]


def approve(editor: Editor) -> None:
    """Approve the selected instance, and select the next: in this photo, or in the next listed one that has any.

    If the selected one is not for approval it only moves on, so that nothing is approved unseen.
    """
    selection, photo, instance = editor.selection, editor.selection.photo, editor.selection.instance
    if photo and instance and selection.ready and team.may_approve(instance, user_name()):
        editor.edit("Approve", team.approve(photo, instance, user_name()), instance.id)
    _move_on(selection)


def send_back(editor: Editor, note: str) -> None:
    photo, instance = editor.selection.photo, editor.selection.instance
    if photo and instance and instance.is_accepted:
        editor.edit("Return", team.send_back(photo, instance, user_name(), note), instance.id)


def _move_on(selection: Selection) -> None:
    if selection.photo is None:
        return
    if selection.holder is not None or not to_approve(selection):
        who, later = user_name(), selection.listed.free_after(selection.photo.id)
        found = next(((p.id, each.id) for p in later for each in p.instances if team.may_approve(each, who)), None)
        if found is None:
            selection.document.news.emit("No listed photo has a pose for you to approve. You cannot approve your own.")
            return
        selection.show_photo(found[0])
        selection.select_instance(found[1])
    else:
        selection.select_instance(to_approve(selection)[0].id)
