"""What photos and renderings are compared by: HOG, its pyramid, background statistics and whitening."""
