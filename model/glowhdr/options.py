"""The options, under the same names in Python, on the command line and over HTTP."""

from collections.abc import Mapping
from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from glowhdr.errors import OptionError
from glowhdr.priors.name import PRIOR_NAME

ClassicName = Literal["akyuz", "landis", "meylan", "rempel", "banterle", "wang"]
MethodName = Literal["glowgan", "inversion", ClassicName]
Response = Literal["profile", "camera"]
FormatName = Literal["exr", "jpg", "avif", "tif", "hdr"]


class Checked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
        """Validate, raising an `OptionError` that names each wrong option."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            causes = (
                f"There is no option '{e['loc'][0]}'."
                if e["type"] == "extra_forbidden"
                else f"Option '{e['loc'][0]}': {e['msg']}."
                for e in error.errors()
            )
            raise OptionError(" ".join(causes)) from None


class Options(Checked):
    """How to rebuild the highlights."""

    method: MethodName = Field("glowgan", description="How the highlights are rebuilt.")
    prior: str | None = Field(
        None, pattern=PRIOR_NAME, description="The name of a prior; by default the method's own."
    )
    candidates: int = Field(
        4,
        ge=1,
        le=8,
        validate_default=True,
        description="How many results. The first is the most likely scene.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="Another seed gives other free draws.")
    response: Response = Field(
        "profile",
        description="The curve to undo: the file's own (profile) or a typical camera's (camera).",
    )
    panorama: bool | None = Field(
        None, description="A 360 x 180 degree panorama. By default the file's metadata decides."
    )
    latent_steps: int = Field(24, ge=0, le=2000, description="Inversion: steps that fit the code.")
    tuning_steps: int = Field(
        12, ge=0, le=1000, description="Inversion: steps that tune the weights."
    )
    anchor: bool = Field(
        True,
        description="Inversion: hold level and colour near the guided estimate. "
        "Off, it is the paper's procedure, which needs far more steps.",
    )
    peak_stops: float = Field(
        2.0, ge=0, le=12, description="Classic operators: the peak, in stops above white."
    )

    @field_validator("candidates")
    @classmethod
    def _one_if_classic(cls, candidates: int, info: ValidationInfo) -> int:
        return 1 if info.data.get("method") in get_args(ClassicName) else candidates


class ExportOptions(Checked):
    """How to write a candidate."""

    strength: float = Field(
        1.0, ge=0, le=2, description="Scales the rebuilt stops; 0 gives the photo as it was."
    )
    lossy: bool = Field(False, description="EXR: a far smaller file, by DWAA compression.")
    location: bool = Field(False, description="Carry the photo's GPS position over.")
