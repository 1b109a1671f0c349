weir_library(USES core parser functions formats)
