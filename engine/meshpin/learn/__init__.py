"""What accepted poses teach the engine."""
