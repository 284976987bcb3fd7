"""One reader for each mesh format. `formats/mesh.py` chooses between them, and joins the parts that they give."""
