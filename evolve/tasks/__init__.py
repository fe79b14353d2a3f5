"""What is being evolved: the interface of a task, how tasks are found, and tasks that are folders."""
