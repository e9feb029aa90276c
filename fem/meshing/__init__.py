"""How the built-in shapes are meshed: graded lines of nodes, woven into tetrahedra."""
