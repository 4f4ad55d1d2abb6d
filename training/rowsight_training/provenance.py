"""What a model was trained on."""

from rowsight.inference.model_file import ModelFile, TrainingData


def provenance(
    description: str, licence: str, digests: tuple[str, ...], source: ModelFile | None
) -> TrainingData:
    """A model carries the terms of the model that it started from, too."""
    if source is None:
        return TrainingData(description=description, licence=licence, frame_digests=digests)
    earlier = source.metadata.training_data
    return TrainingData(
        description=f"{description}; from '{source.name}' ({earlier.description})",
        licence=f"{licence}; from '{source.name}' ({earlier.licence})",
        frame_digests=tuple(dict.fromkeys(digests + earlier.frame_digests)),
    )
