"""Putting the parts together: the window, its menus and keys, and the layout of an open project."""
