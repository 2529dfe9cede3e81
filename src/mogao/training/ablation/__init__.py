"""Tables 3 and 4 of Dh-Mamba, from one command."""
