"""Starting programs. They are read as text, and run only in the sandbox."""
