dg_add_layer(placement USES dg_base)

# Programs link all of it as one library.
file(GLOB parts CONFIGURE_DEPENDS best/*.c formats/*.c matchmaking/*.c reservation/*.c)
target_sources(dg_placement PRIVATE ${parts})

# Sums marked "omp simd" may be vectorised; no OpenMP library is involved. Without fused
# multiplications, every machine rounds alike and so finds the same placement.
target_compile_options(dg_placement PRIVATE -fopenmp-simd -ffp-contract=off)
