"""Starting programs. They are read as text, and only ever run in the sandbox."""
