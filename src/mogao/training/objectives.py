"""The objectives that a recipe can name."""

from mogao.training.brushwork.objective import BrushworkObjective
from mogao.training.brushwork.tidy import TidyObjective
from mogao.training.mural.objective import MuralObjective
from mogao.training.objective import Objective
from mogao.training.painters.paper import AdversarialObjective
from mogao.training.painters.polish import PolishObjective
from mogao.training.painters.sketch import SketchObjective
from mogao.training.paper import PaperObjective

OBJECTIVES: dict[str, type[Objective]] = {
    "dh-mamba": PaperObjective,
    "mural": MuralObjective,
    "brushwork": BrushworkObjective,
    "tidy": TidyObjective,
    "stymam": AdversarialObjective,
    "stymam-sketch": SketchObjective,
    "stymam-polish": PolishObjective,
}
