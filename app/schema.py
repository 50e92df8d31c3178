"""The case file's schema. Each table is defined beside the code that it sets."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from damwright.fem.earthquake import Earthquake
from damwright.fem.gauges import GaugeSpec
from damwright.fem.laboratory.settings import Calibration
from damwright.fem.link_laws import Interface, Joints, Limits
from damwright.fem.materials import Material
from damwright.fem.residual_laws import PermanentSettings
from damwright.fem.seepage import SeepageSettings
from damwright.fem.slopes import Slopes
from damwright.fem.stages import Stage
from damwright.fem.static import StaticSettings
from damwright.fem.supports import Boundary
from damwright.inputs.schema import Spec
from damwright.meshes.files import MeshFile
from damwright.meshes.geometry import Dam
from damwright.monitoring.settings import Monitoring
from damwright.study_tables import BackAnalysis, Sweep


class Gauges(Spec):
    """Every key but `file` names a gauge."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, GaugeSpec] = Field(init=False)

    file: str | None = None


class Refinement(Spec):
    factor: Annotated[float, Field(ge=1.2, le=4)] | None = None  # default: 2 in 2D, and 1.5 in 3D


class Tables(Spec):
    title: str = ""
    dam: Dam | None = None
    mesh: MeshFile | None = None
    boundary: Boundary | None = None
    materials: dict[str, Material] = Field(default_factory=dict)
    interfaces: dict[str, Interface] = Field(default_factory=dict)
    joints: Joints = Joints()
    limits: Limits = Limits()
    stages: Annotated[list[Stage], Field(max_length=500)] = Field(default_factory=list)
    seepage: SeepageSettings = SeepageSettings()
    static: StaticSettings = StaticSettings()
    earthquake: Earthquake | None = None
    permanent: PermanentSettings = PermanentSettings()
    slopes: Slopes | None = None
    gauges: Gauges = Gauges()
    refinement: Refinement | None = None
    back_analysis: BackAnalysis | None = None
    sweep: Sweep | None = None
    monitoring: Monitoring | None = None
    calibration: Calibration | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        alone = {"title", "monitoring", *(["calibration", "permanent"] if self.calibration else [])}
        if (self.monitoring or self.calibration) and self.model_fields_set <= alone:
            return self
        if (self.dam is None) == (self.mesh is None):
            raise ValueError(
                "a case needs one geometry. Give either [dam] or [mesh], or only [monitoring] or [calibration]."
            )
        if not (self.materials and self.stages):
            raise ValueError("a dam needs materials and stages. Give [materials.NAME] and [[stages]].")
        name, count = Counter(stage.name for stage in self.stages).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} stages are named '{name}'. Give each its own name.")
        for (earlier, start), (later, end) in pairwise((s.name, s.date) for s in self.stages if s.date):
            if end < start:
                raise ValueError(f"stage '{later}' is dated before '{earlier}'. List stages in order of time.")
        return self
