"""SYCL aspect numbers. DPC++ 2026.0 changed them from 25 on, and no file says which it uses."""

from typing import Literal

Numbering = Literal["2025", "2026"]

_COMMON = """host cpu gpu accelerator custom fp16 fp64 int64_base_atomics int64_extended_atomics
image online_compiler online_linker queue_profiling usm_device_allocations usm_host_allocations
usm_shared_allocations usm_restricted_shared_allocations usm_system_allocations i:pci_address
i:gpu_eu_count i:gpu_eu_simd_width i:gpu_slices i:gpu_subslices_per_slice
i:gpu_eu_count_per_subslice i:max_mem_bandwidth"""

# In the order of their numbers, from `aspects.def`. A dash is an unused number.
_FROM_25: dict[Numbering | None, str] = {
    None: "",
    "2025": """
        i:mem_channel usm_atomic_host_allocations usm_atomic_shared_allocations atomic64
        i:device_info_uuid o:srgb o:native_assert host_debuggable i:gpu_hw_threads_per_eu
        o:cuda_async_barrier - i:free_memory i:device_id i:memory_clock_rate i:memory_bus_width
        emulated i:legacy_image o:bindless_images o:bindless_images_shared_usm
        o:bindless_images_1d_usm o:bindless_images_2d_usm o:external_memory_import -
        o:external_semaphore_import - o:mipmap o:mipmap_anisotropy o:mipmap_level_reference
        i:esimd o:ballot_group o:fixed_size_group o:opportunistic_group o:tangle_group i:matrix
        o:is_composite o:is_component o:graph i:fpga_task_sequence o:limited_graph
        o:private_alloca o:cubemap o:cubemap_seamless_filtering
        o:bindless_sampled_image_fetch_1d_usm o:bindless_sampled_image_fetch_1d
        o:bindless_sampled_image_fetch_2d_usm o:bindless_sampled_image_fetch_2d -
        o:bindless_sampled_image_fetch_3d o:queue_profiling_tag o:virtual_mem o:cuda_cluster_group
        o:image_array o:unique_addressing_per_dim o:bindless_images_sample_1d_usm
        o:bindless_images_sample_2d_usm o:atomic16 o:virtual_functions i:spill_memory_size
        o:bindless_images_gather i:current_clock_throttle_reasons i:fan_speed i:power_limits
        o:async_memory_alloc i:device_info_luid i:device_info_node_mask o:exportable_device_mem""",
    "2026": """
        usm_atomic_host_allocations usm_atomic_shared_allocations atomic64 i:device_info_uuid
        o:srgb o:native_assert host_debuggable i:gpu_hw_threads_per_eu o:cuda_async_barrier
        i:free_memory i:device_id i:memory_clock_rate i:memory_bus_width emulated i:legacy_image
        o:bindless_images o:bindless_images_shared_usm o:bindless_images_1d_usm
        o:bindless_images_2d_usm o:external_memory_import o:external_semaphore_import o:mipmap
        o:mipmap_anisotropy o:mipmap_level_reference i:esimd o:fragment o:chunk o:tangle i:matrix
        o:is_composite o:is_component o:graph o:limited_graph o:private_alloca o:cubemap
        o:cubemap_seamless_filtering o:bindless_sampled_image_fetch_1d_usm
        o:bindless_sampled_image_fetch_1d o:bindless_sampled_image_fetch_2d_usm
        o:bindless_sampled_image_fetch_2d o:bindless_sampled_image_fetch_3d o:queue_profiling_tag
        o:virtual_mem o:cuda_cluster_group o:image_array o:unique_addressing_per_dim
        o:bindless_images_sample_1d_usm o:bindless_images_sample_2d_usm o:atomic16
        o:virtual_functions i:spill_memory_size o:bindless_images_gather
        i:current_clock_throttle_reasons i:fan_speed i:power_limits o:async_memory_alloc
        i:device_info_luid i:device_info_node_mask o:exportable_device_mem o:clock_sub_group
        o:clock_work_group o:clock_device o:is_integrated_gpu o:ipc_memory o:device_wait
        i:xe_stack_count i:xe_regions_per_stack i:xe_clusters_per_region i:xe_cores_per_cluster
        i:eus_per_xe_core i:max_lanes_per_hw_thread o:ipc_physical_memory o:register_host_memory
        o:per_event_profiling o:ipc_event""",
}

_NAMES = {
    numbering: f"{_COMMON} {rest}".replace("i:", "ext_intel_").replace("o:", "ext_oneapi_").split()
    for numbering, rest in _FROM_25.items()
}


def aspect_name(number: int, numbering: Numbering | None) -> str:
    names = _NAMES[numbering]
    return names[number] if number < len(names) and names[number] != "-" else f"aspect {number}"
