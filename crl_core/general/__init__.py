"""GSCALE-I: nonlinear transforms. Each mixing is straightened, and the linear steps do the rest."""
