"""Reading an export, without any I/O: splitting it into lines, checking them, and cleaning what they hold."""
