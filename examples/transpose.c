/* Copies a matrix with padded rows into an optimal tensor, then transposes it in a shader.
 * Plain Vulkan: it needs headers of version 1.4.317 or later, and any 1.3 loader.
 *
 *   glslang --target-env vulkan1.3 transpose.comp --vn transpose_spv -o transpose_spv.h
 *   cc transpose.c -o transpose -lvulkan
 *   softtensor run -- ./transpose
 */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "transpose_spv.h"

enum { ROWS = 30, COLUMNS = 50, PITCH = 64 };

#define CHECK(call)                                             \
    do {                                                        \
        VkResult status = (call);                               \
        if (status != VK_SUCCESS) {                             \
            fprintf(stderr, "%s returned %d\n", #call, status); \
            exit(1);                                            \
        }                                                       \
    } while (0)

/* The loader exports no extension commands. */
#define TENSOR_CALL(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;

typedef struct {
    VkTensorARM handle;
    VkTensorViewARM view;
    VkDeviceMemory memory;
    float *data;
} Tensor;

static void open_device(void) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));

    VkPhysicalDeviceVulkan13Features core = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                             .synchronization2 = VK_TRUE, .maintenance4 = VK_TRUE};
    VkPhysicalDeviceTensorFeaturesARM tensors = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_FEATURES_ARM, &core,
                                                 .tensors = VK_TRUE, .tensorNonPacked = VK_TRUE,
                                                 .shaderTensorAccess = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    const char *extension = VK_ARM_TENSORS_EXTENSION_NAME;
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &tensors,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static uint32_t host_memory_type(uint32_t allowed) {
    const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & wanted) == wanted) return i;
    fputs("no host-visible memory for tensors\n", stderr);
    exit(1);
}

/* A pitch of zero gives optimal tiling. */
static Tensor create_tensor(int64_t rows, int64_t columns, int64_t pitch) {
    const int64_t shape[] = {rows, columns}, strides[] = {pitch * sizeof(float), sizeof(float)};
    VkTensorDescriptionARM description = {
        VK_STRUCTURE_TYPE_TENSOR_DESCRIPTION_ARM,
        .tiling = pitch ? VK_TENSOR_TILING_LINEAR_ARM : VK_TENSOR_TILING_OPTIMAL_ARM,
        .format = VK_FORMAT_R32_SFLOAT,
        .dimensionCount = 2,
        .pDimensions = shape,
        .pStrides = pitch ? strides : NULL,
        .usage = VK_TENSOR_USAGE_SHADER_BIT_ARM | VK_TENSOR_USAGE_TRANSFER_SRC_BIT_ARM |
                 VK_TENSOR_USAGE_TRANSFER_DST_BIT_ARM,
    };
    Tensor tensor;
    VkTensorCreateInfoARM info = {VK_STRUCTURE_TYPE_TENSOR_CREATE_INFO_ARM, .pDescription = &description};
    CHECK(TENSOR_CALL(vkCreateTensorARM)(device, &info, NULL, &tensor.handle));

    VkTensorMemoryRequirementsInfoARM query = {VK_STRUCTURE_TYPE_TENSOR_MEMORY_REQUIREMENTS_INFO_ARM,
                                               .tensor = tensor.handle};
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    TENSOR_CALL(vkGetTensorMemoryRequirementsARM)(device, &query, &needs);
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = needs.memoryRequirements.size,
                                       .memoryTypeIndex = host_memory_type(needs.memoryRequirements.memoryTypeBits)};
    CHECK(vkAllocateMemory(device, &allocation, NULL, &tensor.memory));
    CHECK(vkMapMemory(device, tensor.memory, 0, VK_WHOLE_SIZE, 0, (void **)&tensor.data));

    VkBindTensorMemoryInfoARM bind = {VK_STRUCTURE_TYPE_BIND_TENSOR_MEMORY_INFO_ARM, .tensor = tensor.handle,
                                      .memory = tensor.memory};
    CHECK(TENSOR_CALL(vkBindTensorMemoryARM)(device, 1, &bind));
    VkTensorViewCreateInfoARM view = {VK_STRUCTURE_TYPE_TENSOR_VIEW_CREATE_INFO_ARM, .tensor = tensor.handle,
                                      .format = description.format};
    CHECK(TENSOR_CALL(vkCreateTensorViewARM)(device, &view, NULL, &tensor.view));
    return tensor;
}

static void destroy_tensor(Tensor tensor) {
    TENSOR_CALL(vkDestroyTensorViewARM)(device, tensor.view, NULL);
    TENSOR_CALL(vkDestroyTensorARM)(device, tensor.handle, NULL);
    vkFreeMemory(device, tensor.memory, NULL);
}

/* Makes the writes so far to a tensor visible to a later stage. */
static void barrier(VkCommandBuffer commands, Tensor tensor, VkPipelineStageFlags2 reader) {
    VkTensorMemoryBarrierARM written = {
        VK_STRUCTURE_TYPE_TENSOR_MEMORY_BARRIER_ARM,
        .srcStageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
        .srcAccessMask = VK_ACCESS_2_MEMORY_WRITE_BIT,
        .dstStageMask = reader,
        .dstAccessMask = VK_ACCESS_2_MEMORY_READ_BIT,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .tensor = tensor.handle,
    };
    vkCmdPipelineBarrier2(commands, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .pNext = &written});
}

static void copy_and_transpose(Tensor padded, Tensor optimal, Tensor result) {
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_TENSOR_ARM, 2, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo set_layout_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                       .bindingCount = 1, .pBindings = &binding};
    VkDescriptorSetLayout set_layout;
    CHECK(vkCreateDescriptorSetLayout(device, &set_layout_info, NULL, &set_layout));
    VkDescriptorPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                            .poolSizeCount = 1,
                                            .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_TENSOR_ARM, 2}};
    VkDescriptorPool pool;
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &pool));
    VkDescriptorSetAllocateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
                                            .descriptorSetCount = 1, .pSetLayouts = &set_layout};
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(device, &set_info, &set));
    VkWriteDescriptorSetTensorARM views = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_TENSOR_ARM, .tensorViewCount = 2,
                                           .pTensorViews = (VkTensorViewARM[]){optimal.view, result.view}};
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &views, .dstSet = set,
                                  .descriptorCount = 2, .descriptorType = VK_DESCRIPTOR_TYPE_TENSOR_ARM};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);

    VkPipelineLayoutCreateInfo layout_info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                              .pSetLayouts = &set_layout};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    VkShaderModuleCreateInfo module_info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                            .codeSize = sizeof transpose_spv, .pCode = transpose_spv};
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &module_info, NULL, &module));
    VkComputePipelineCreateInfo pipeline_info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module, .pName = "main"},
        .layout = layout,
    };
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, NULL, &pipeline));

    VkCommandPoolCreateInfo command_pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool command_pool;
    CHECK(vkCreateCommandPool(device, &command_pool_info, NULL, &command_pool));
    VkCommandBufferAllocateInfo commands_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = command_pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &commands_info, &commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    VkCopyTensorInfoARM copy = {VK_STRUCTURE_TYPE_COPY_TENSOR_INFO_ARM, .srcTensor = padded.handle,
                                .dstTensor = optimal.handle, .regionCount = 1,
                                .pRegions = &(VkTensorCopyARM){.sType = VK_STRUCTURE_TYPE_TENSOR_COPY_ARM}};
    TENSOR_CALL(vkCmdCopyTensorARM)(commands, &copy);
    barrier(commands, optimal, VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, (COLUMNS + 7) / 8, (ROWS + 7) / 8, 1);
    barrier(commands, result, VK_PIPELINE_STAGE_2_HOST_BIT);
    CHECK(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));

    vkDestroyCommandPool(device, command_pool, NULL);
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyShaderModule(device, module, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorPool(device, pool, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
}

int main(void) {
    open_device();
    Tensor padded = create_tensor(ROWS, COLUMNS, PITCH);
    Tensor optimal = create_tensor(ROWS, COLUMNS, 0);
    Tensor result = create_tensor(COLUMNS, ROWS, ROWS);
    for (int i = 0; i < ROWS * PITCH; i++) padded.data[i] = (float)i;

    copy_and_transpose(padded, optimal, result);

    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            wrong += result.data[column * ROWS + row] != (float)(row * PITCH + column);
    printf("%d of %d elements are right\n", ROWS * COLUMNS - wrong, ROWS * COLUMNS);

    destroy_tensor(result);
    destroy_tensor(optimal);
    destroy_tensor(padded);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return wrong != 0;
}
