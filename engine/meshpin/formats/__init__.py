"""One module for each outside format. They know nothing of projects."""
