"""The open project, what is selected in it, and every way to edit it. No widgets."""
