include(Embed)

# The values of Defect in defects.hpp.
set(specimens
  q-overread q-underread kv-offset-32 lost-carry unmasked-tail table-overread output-overwrite
  empty-sequence unwritten-rows causal-off-by-one window-off-by-one ignored-soft-cap missed-rescale
  missing-barrier missing-wait workgroup-race dirty-scratch endless-loop missing-mask wrong-lse)

set(files "")
foreach(name IN ITEMS paged-attention ${specimens})
  set(defect "")
  if(name IN_LIST specimens)
    string(MAKE_C_IDENTIFIER ${name} id)
    set(defect -DPA_DEFECT=${id})
  endif()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  foreach(arch IN LISTS PA_AMD_ARCHS)
    pa_compile_hip(${stem}.${arch}.co paged_attention.hip ${arch} ${defect})
    list(APPEND files ${stem}.${arch}.co)
  endforeach()
  # An endless kernel can take a GPU down with it, so that one is for sim alone.
  if(PA_HAS_NVCC AND NOT name STREQUAL endless-loop)
    pa_compile_cuda(${stem}.fatbin paged_attention.hip -fatbin -gencode ${PA_CUDA_GENCODE} ${defect})
    list(APPEND files ${stem}.fatbin)
  endif()
endforeach()

# These must round as the host does, so they fuse no multiply with an add.
set(stem ${CMAKE_CURRENT_BINARY_DIR}/service)
foreach(arch IN LISTS PA_AMD_ARCHS)
  pa_compile_hip(${stem}.${arch}.co service.hip ${arch} -std=c++20 -ffp-contract=off)
  list(APPEND files ${stem}.${arch}.co)
endforeach()
if(PA_HAS_NVCC)
  pa_compile_cuda(${stem}.fatbin service.hip -fatbin -gencode ${PA_CUDA_GENCODE}
    --expt-relaxed-constexpr -fmad=false)
  list(APPEND files ${stem}.fatbin)
endif()

file(GLOB descriptions CONFIGURE_DEPENDS descriptions/*.toml)
list(APPEND files ${descriptions})

pa_embed(${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp ${files})
pa_library(pa_kernels ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp ${files})
