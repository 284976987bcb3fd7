"""The views round the photo. They show the model layer, and change it only through the editor."""
