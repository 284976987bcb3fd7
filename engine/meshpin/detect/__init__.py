"""Finding a model in a photo. `interface.Detector` is what a detector offers the pipeline."""
