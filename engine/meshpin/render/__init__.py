"""Drawing meshes without OpenGL: depth, face ids, shading and visible edges."""
