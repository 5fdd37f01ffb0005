"""Plain NEAT: the genome is the network itself, and nothing is modulated."""
