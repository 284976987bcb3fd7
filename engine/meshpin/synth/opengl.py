"""Drawing meshes with pyrender, in our camera convention. No other module knows pyrender or OpenGL."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.transform import Rotation

from meshpin.errors import MeshpinError
from meshpin.geometry import Camera, Mesh, Pose
from meshpin.synth.normals import corner_normals

T = TypeVar("T")

GAMMA = 2.2
WIDE_CONE = (0.5, 1.2)
_FLIP = np.diag([1.0, -1.0, -1.0, 1.0])  # OpenGL's cameras and lights look along -z, with y up

# A thread cannot hold both Qt's GLX context and our EGL one, so ours lives on a thread of its own.
_EGL_THREAD = ThreadPoolExecutor(1, "opengl")


@dataclass(frozen=True)
class Light:
    """In camera axes. A colour of 1 shows a surface that faces the light at its albedo."""

    direction: np.ndarray  # in which it shines
    colour: np.ndarray  # linear RGB; for a spotlight, at a distance of 1
    position: np.ndarray | None = None  # makes it a spotlight that casts shadows
    cone: tuple[float, float] = WIDE_CONE  # radians off its axis where a spotlight starts to fade, and where it ends


@dataclass(frozen=True)
class Lighting:
    lights: tuple[Light, ...]
    ambient: float


class Rendering(NamedTuple):
    colour: np.ndarray  # (height, width, RGB) uint8, black where empty
    depth: np.ndarray  # (height, width) float32 along z, 0 where empty


class OpenGLRenderer:
    """Draws both sides of every face, with one sample at the centre of each pixel.

    All renderers share one context. The meshes of the latest call stay uploaded, so drawing them
    again at new poses sends only matrices.
    """

    def __init__(self) -> None:
        self._offscreen = _with_context(_offscreen)
        self._converted: WeakKeyDictionary[Mesh, dict[bool, Any]] = WeakKeyDictionary()

    def render(
        self,
        placed: Sequence[tuple[Mesh, Pose]],
        camera: Camera,
        lighting: Lighting | None = None,
        *,
        near: float | None = None,
    ) -> Rendering:
        """Draw (mesh, camera_from_model) pairs. With no `lighting`, colours are the plain albedo.

        Whatever is closer than `near` is cut away; the default is a twentieth of the smallest diameter.
        Depth has 24 bits, so its step at depth z is z * z / (near * 2 ** 24).
        """
        near = near or min((mesh.diameter for mesh, _ in placed), default=1.0) / 20
        return _with_context(lambda: self._draw(placed, camera, lighting, near))

    def _draw(
        self, placed: Sequence[tuple[Mesh, Pose]], camera: Camera, lighting: Lighting | None, near: float
    ) -> Rendering:
        import pyrender

        lit = lighting is not None
        scene = _scene(lighting)
        for mesh, pose in placed:
            converted = self._converted.setdefault(mesh, {})
            if lit not in converted:
                converted[lit] = _convert(mesh, lit)
            scene.add(converted[lit], pose=Pose(pose.rotation, pose.apply(mesh.centre)).matrix)
        # OpenGL's pixel centres are at half-integers. The far plane is as good as infinite.
        lens = pyrender.IntrinsicsCamera(camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5, near, near * 1e12)
        scene.add(lens, pose=_FLIP)
        self._offscreen.viewport_width, self._offscreen.viewport_height = camera.size
        flags = pyrender.RenderFlags
        colour, depth = self._offscreen.render(scene, flags.SHADOWS_SPOT if lit else flags.FLAT | flags.SKIP_CULL_FACES)
        return Rendering(colour.copy(), np.ascontiguousarray(depth))


def _with_context(work: Callable[[], T]) -> T:
    return _EGL_THREAD.submit(work).result() if sys.platform == "linux" else work()


@cache
def _offscreen() -> Any:
    """The process's one context. Closing an EGL context in pyrender would close all others, so it stays open."""
    if sys.platform == "linux":
        os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    try:
        import pyrender

        offscreen = pyrender.OffscreenRenderer(1, 1)
    except Exception as error:
        packages = "libegl1, libgl1, libgl1-mesa-dri and libxrender1"
        fix = f"install {packages}" if sys.platform == "linux" else "update the graphics driver"
        cause = str(error).strip().partition("\n")[0][:80] or type(error).__name__
        raise MeshpinError(f"OpenGL cannot be started ({cause}): {fix}") from error
    offscreen._renderer = _exact_renderer()
    return offscreen


def _exact_renderer() -> Any:
    import pyrender
    from OpenGL import GL

    class ExactRenderer(pyrender.Renderer):
        """pyrender always multisamples, and then reads depth at one of the samples, off the pixel's centre."""

        def _configure_forward_pass_viewport(self, flags: int) -> None:
            super()._configure_forward_pass_viewport(flags)
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._main_fb)
            GL.glDisable(GL.GL_POLYGON_OFFSET_FILL)

        def _configure_shadow_mapping_viewport(self, light: Any, flags: int) -> None:
            super()._configure_shadow_mapping_viewport(light, flags)
            GL.glEnable(GL.GL_POLYGON_OFFSET_FILL)  # or slanted surfaces shade themselves in stripes
            GL.glPolygonOffset(4.0, 1.0)

        def _read_main_framebuffer(self, scene: Any, flags: int) -> tuple[np.ndarray, np.ndarray]:
            width, height = self._main_fb_dims
            colour = np.frombuffer(GL.glReadPixels(0, 0, width, height, GL.GL_RGB, GL.GL_UNSIGNED_BYTE), np.uint8)
            stored = np.frombuffer(GL.glReadPixels(0, 0, width, height, GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT), np.float32)
            near = scene.main_camera_node.camera.znear
            depth = np.divide(near, 1 - stored, out=np.zeros_like(stored), where=stored < 1)
            step = self.dpscale  # pyrender draws at twice the size on macOS
            return colour.reshape(height, width, 3)[::-step, ::step], depth.reshape(height, width)[::-step, ::step]

    return ExactRenderer(1, 1)


def _scene(lighting: Lighting | None) -> Any:
    import pyrender

    nodes: list[Any] = []

    class Scene(pyrender.Scene):
        light_nodes = nodes  # pyrender's own is a set, whose order would change the rounding from run to run

    scene = Scene(bg_color=np.zeros(4), ambient_light=np.full(3, lighting.ambient if lighting else 0.0))
    for light in lighting.lights if lighting else ():
        strength = float(light.colour.max())
        shine = {"color": light.colour / strength, "intensity": strength * np.pi}
        if light.position is None:
            source, position = pyrender.DirectionalLight(**shine), np.zeros(3)
        else:
            inner, outer = light.cone
            source, position = pyrender.SpotLight(**shine, innerConeAngle=inner, outerConeAngle=outer), light.position
        aim = Rotation.align_vectors(light.direction, [0, 0, 1])[0].as_matrix()
        nodes.append(scene.add(source, pose=Pose(aim, position).matrix @ _FLIP))
    return scene


def _convert(mesh: Mesh, lit: bool) -> Any:
    """One primitive per texture, about the mesh's centre: float32 cannot hold a mesh far from its origin."""
    import pyrender

    corners = {"positions": (mesh.vertices - mesh.centre)[mesh.faces], "color_0": mesh.corner_colours / 255}
    if mesh.uv is not None:
        corners["texcoord_0"] = mesh.uv
    textures = np.full(len(mesh.faces), -1) if mesh.face_textures is None else mesh.face_textures
    if lit:  # pyrender lights only the front of a face, so each gets a twin that faces the other way
        corners |= {"normals": corner_normals(mesh), "color_0": corners["color_0"] ** GAMMA}
        corners = {name: np.concatenate([values, values[:, ::-1]]) for name, values in corners.items()}
        corners["normals"][len(mesh.faces) :] *= -1
        textures = np.tile(textures, 2)
    primitives = []
    for index in np.unique(textures):
        material = pyrender.MetallicRoughnessMaterial(
            baseColorTexture=mesh.textures[index] if index >= 0 else None, metallicFactor=0.0, roughnessFactor=0.75
        )
        chosen = {name: values[textures == index].reshape(-1, values.shape[-1]) for name, values in corners.items()}
        primitives.append(pyrender.Primitive(**chosen, material=material))
    return pyrender.Mesh(primitives)
