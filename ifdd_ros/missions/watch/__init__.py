"""The watch: persistent surveillance of a real site, in seconds."""
