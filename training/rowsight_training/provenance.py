"""What a model was trained on."""

from rowsight.inference.model_file import ModelFile, TrainingData


def provenance(
    description: str, licence: str, digests: tuple[str, ...], source: ModelFile | None
) -> TrainingData:
    """A model carries the terms of the model that it started from, too."""
    if source is None:
        return TrainingData(description=description, licence=licence, frame_digests=digests)
    name, earlier = source.name, source.metadata.training_data

    def joined(own: str, inherited: str) -> str:
        return own if inherited == own else f"{own}; from '{name}' ({inherited})"

    return TrainingData(
        description=joined(description, earlier.description),
        licence=joined(licence, earlier.licence),
        frame_digests=tuple(dict.fromkeys(digests + earlier.frame_digests)),
    )
