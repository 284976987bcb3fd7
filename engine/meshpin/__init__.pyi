from .errors import MeshpinError as MeshpinError
from .formats.mesh import read_mesh as read_mesh
from .formats.photo import Photo as Photo
from .formats.photo import read_photo as read_photo
from .geometry import Box as Box
from .geometry import Camera as Camera
from .geometry import Mesh as Mesh
from .geometry import Model as Model
from .geometry import Pose as Pose
from .geometry import Proposal as Proposal
from .geometry import Uncertainty as Uncertainty
from .pipeline.batch import detect_project as detect_project
from .pipeline.batch import refine_project as refine_project
from .pipeline.engine import Engine as Engine
from .pipeline.events import DetectOptions as DetectOptions
from .pipeline.events import Found as Found
from .pipeline.events import Notice as Notice
from .pipeline.events import Progress as Progress
from .pipeline.events import RefineOptions as RefineOptions
from .pipeline.events import Sampled as Sampled
from .pipeline.events import Search as Search
from .pipeline.training import train_project as train_project
from .project import Project as Project
from .render.pictures import draw_outline as draw_outline

__version__: str
