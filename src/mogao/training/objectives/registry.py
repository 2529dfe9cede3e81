"""The objectives that a recipe can name."""

from mogao.training.objectives.base import Objective
from mogao.training.objectives.brushwork import BrushworkObjective
from mogao.training.objectives.contours import ContourObjective
from mogao.training.objectives.detection import DetectionObjective
from mogao.training.objectives.dh_mamba import PaperObjective
from mogao.training.objectives.distill import DistillObjective
from mogao.training.objectives.inpainting import InpaintingObjective
from mogao.training.objectives.mural import MuralObjective
from mogao.training.objectives.polish import PolishObjective
from mogao.training.objectives.sketch import SketchObjective
from mogao.training.objectives.stymam import AdversarialObjective

OBJECTIVES: dict[str, type[Objective]] = {
    "dh-mamba": PaperObjective,
    "contours": ContourObjective,
    "inpainting": InpaintingObjective,
    "detection": DetectionObjective,
    "mural": MuralObjective,
    "brushwork": BrushworkObjective,
    "tidy": DistillObjective,
    "stymam": AdversarialObjective,
    "stymam-sketch": SketchObjective,
    "stymam-polish": PolishObjective,
}
