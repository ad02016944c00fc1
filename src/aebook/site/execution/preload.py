"""The fork server's first import. It disables garbage collection until a worker starts."""

import gc

# A collection writes to every object it scans, so each worker would copy the libraries' pages.
gc.disable()
