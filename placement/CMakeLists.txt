dg_add_layer(placement PARTS best formats matchmaking reservation USES dg_base)

# Sums marked "omp simd" may be vectorised; no OpenMP library is involved. Without fused
# multiplications, every machine rounds alike and so finds the same placement.
target_compile_options(dg_placement PRIVATE -fopenmp-simd -ffp-contract=off)
