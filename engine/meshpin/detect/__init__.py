"""Finding a model in a photo. NZ-WHO is the one detector so far; `Detector` is what another must offer."""
