"""One module for each command, named as the command is, with its click command in `command`."""
