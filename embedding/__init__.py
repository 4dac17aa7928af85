"""Signal to vector: the spectral front end, the encoders, their training and their files."""

import os
import platform

if platform.system() == "Darwin":
    # The wheels of torch and FAISS each bring an OpenMP runtime there. The second to start aborts
    # unless it is allowed, and may then crash unless it keeps to one thread.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
