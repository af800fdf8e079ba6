"""Runs deskgrid, MPICH and Open MPI on the same links, and prints ratios."""
