weir_library(USES core)
