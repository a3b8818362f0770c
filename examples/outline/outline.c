/* Draws a city into an image that aliases a tensor, outlines it with a data graph, and presents both pictures.
 * Plain Vulkan: it needs headers and a SPIR-V assembler that know data graphs, and any 1.3 loader.
 *
 *   glslang -V city.vert -o city.vert.spv
 *   glslang -V city.frag -o city.frag.spv
 *   spirv-as --target-env vulkan1.3 ink.spvasm -o ink.spv
 *   cc outline.c -o outline -lvulkan
 *   softtensor run --frames frames -- ./outline
 */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

/* The shaders and the graph have the same size. */
enum { WIDTH = 320, HEIGHT = 256, TOWERS = 64, TOWER_VERTICES = 18, MAX_SWAPCHAIN_IMAGES = 8 };
static const VkFormat FORMAT = VK_FORMAT_R8G8B8A8_UNORM;
static const VkRect2D AREA = {.extent = {WIDTH, HEIGHT}};
static const VkImageSubresourceRange WHOLE_IMAGE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

/* A picture as a tensor: one batch of rows, columns and channels. */
static const VkTensorDescriptionARM PIXELS = {
    VK_STRUCTURE_TYPE_TENSOR_DESCRIPTION_ARM, .tiling = VK_TENSOR_TILING_OPTIMAL_ARM, .format = VK_FORMAT_R8_UINT,
    .dimensionCount = 4, .pDimensions = (const int64_t[]){1, HEIGHT, WIDTH, 4},
    .usage = VK_TENSOR_USAGE_DATA_GRAPH_BIT_ARM | VK_TENSOR_USAGE_IMAGE_ALIASING_BIT_ARM};

/* The two Sobel filters, on the green channel. */
static const int8_t SOBEL[2][3][3][4] = {
    {{{0, -1}, {0}, {0, 1}}, {{0, -2}, {0}, {0, 2}}, {{0, -1}, {0}, {0, 1}}},
    {{{0, -1}, {0, -2}, {0, -1}}, {{0}, {0}, {0}}, {{0, 1}, {0, 2}, {0, 1}}},
};

#define CHECK(call)                                             \
    do {                                                        \
        VkResult status = (call);                               \
        if (status != VK_SUCCESS) {                             \
            fprintf(stderr, "%s returned %d\n", #call, status); \
            exit(1);                                            \
        }                                                       \
    } while (0)

/* The loader exports no tensor or graph commands. */
#define ARM_CALL(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static VkInstance instance;
static VkDevice device;

/* An image and a tensor in the same memory. */
typedef struct {
    VkImage image;
    VkImageView image_view;
    VkTensorARM tensor;
    VkTensorViewARM tensor_view;
    VkDeviceMemory memory;
} Picture;

typedef struct {
    VkPipelineLayout layout;
    VkPipeline pipeline;
} Scene;

typedef struct {
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkDataGraphPipelineSessionARM session;
    VkDeviceMemory session_memory;
} Network;

typedef struct {
    VkSurfaceKHR surface;
    VkSwapchainKHR swapchain;
    VkImage images[MAX_SWAPCHAIN_IMAGES];
} Window;

static void open_device(void) {
    const char *surfaces[] = {"VK_KHR_surface", "VK_EXT_headless_surface"};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
                                          .enabledExtensionCount = 2, .ppEnabledExtensionNames = surfaces};
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    VkPhysicalDevice physical;
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));

    VkPhysicalDeviceVulkan12Features core12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                               .shaderInt8 = VK_TRUE, .vulkanMemoryModel = VK_TRUE};
    VkPhysicalDeviceVulkan13Features core13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &core12,
                                               .synchronization2 = VK_TRUE, .dynamicRendering = VK_TRUE};
    VkPhysicalDeviceTensorFeaturesARM tensors = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TENSOR_FEATURES_ARM, &core13,
                                                 .tensors = VK_TRUE, .shaderTensorAccess = VK_TRUE};
    VkPhysicalDeviceDataGraphFeaturesARM graphs = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DATA_GRAPH_FEATURES_ARM, &tensors,
                                                   .dataGraph = VK_TRUE, .dataGraphShaderModule = VK_TRUE};
    const char *extensions[] = {"VK_KHR_swapchain", "VK_ARM_tensors", "VK_ARM_data_graph", "VK_KHR_maintenance5",
                                "VK_KHR_deferred_host_operations"};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &graphs,
                               .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = 5, .ppEnabledExtensionNames = extensions};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

/* Of the first type that is allowed. */
static VkDeviceMemory allocate(VkDeviceSize size, uint32_t allowed_types) {
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = size,
                                 .memoryTypeIndex = __builtin_ctz(allowed_types)};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static VkShaderModule load_module(const char *path) {
    static uint32_t words[4096];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = fread(words, 1, sizeof words, file), .pCode = words};
    fclose(file);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &info, NULL, &module));
    return module;
}

static Picture create_picture(void) {
    Picture picture;
    VkImageCreateInfo image = {
        VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = FORMAT,
        .extent = {WIDTH, HEIGHT, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                 VK_IMAGE_USAGE_TENSOR_ALIASING_BIT_ARM};
    CHECK(vkCreateImage(device, &image, NULL, &picture.image));
    VkTensorCreateInfoARM tensor = {VK_STRUCTURE_TYPE_TENSOR_CREATE_INFO_ARM, .pDescription = &PIXELS};
    CHECK(ARM_CALL(vkCreateTensorARM)(device, &tensor, NULL, &picture.tensor));

    VkMemoryRequirements for_image;
    vkGetImageMemoryRequirements(device, picture.image, &for_image);
    VkTensorMemoryRequirementsInfoARM query = {VK_STRUCTURE_TYPE_TENSOR_MEMORY_REQUIREMENTS_INFO_ARM,
                                               .tensor = picture.tensor};
    VkMemoryRequirements2 answer = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    ARM_CALL(vkGetTensorMemoryRequirementsARM)(device, &query, &answer);
    VkMemoryRequirements for_tensor = answer.memoryRequirements;
    picture.memory = allocate(for_image.size > for_tensor.size ? for_image.size : for_tensor.size,
                              for_image.memoryTypeBits & for_tensor.memoryTypeBits);
    CHECK(vkBindImageMemory(device, picture.image, picture.memory, 0));
    VkBindTensorMemoryInfoARM bind = {VK_STRUCTURE_TYPE_BIND_TENSOR_MEMORY_INFO_ARM, .tensor = picture.tensor,
                                      .memory = picture.memory};
    CHECK(ARM_CALL(vkBindTensorMemoryARM)(device, 1, &bind));

    VkImageViewCreateInfo image_view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = picture.image,
                                        .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = FORMAT,
                                        .subresourceRange = WHOLE_IMAGE};
    CHECK(vkCreateImageView(device, &image_view, NULL, &picture.image_view));
    VkTensorViewCreateInfoARM tensor_view = {VK_STRUCTURE_TYPE_TENSOR_VIEW_CREATE_INFO_ARM, .tensor = picture.tensor,
                                             .format = PIXELS.format};
    CHECK(ARM_CALL(vkCreateTensorViewARM)(device, &tensor_view, NULL, &picture.tensor_view));
    return picture;
}

static void destroy_picture(Picture picture) {
    ARM_CALL(vkDestroyTensorViewARM)(device, picture.tensor_view, NULL);
    ARM_CALL(vkDestroyTensorARM)(device, picture.tensor, NULL);
    vkDestroyImageView(device, picture.image_view, NULL);
    vkDestroyImage(device, picture.image, NULL);
    vkFreeMemory(device, picture.memory, NULL);
}

static Scene create_scene(void) {
    Scene scene;
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    CHECK(vkCreatePipelineLayout(device, &layout, NULL, &scene.layout));
    VkPipelineShaderStageCreateInfo stages[] = {
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_VERTEX_BIT,
         .module = load_module("city.vert.spv"), .pName = "main"},
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
         .module = load_module("city.frag.spv"), .pName = "main"}};
    VkPipelineVertexInputStateCreateInfo input = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                       .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewport = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                  .viewportCount = 1, .scissorCount = 1, .pScissors = &AREA,
                                                  .pViewports = &(VkViewport){0, 0, WIDTH, HEIGHT, 0, 1}};
    VkPipelineRasterizationStateCreateInfo raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                     .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = 0xf};
    VkPipelineColorBlendStateCreateInfo blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                 .attachmentCount = 1, .pAttachments = &opaque};
    VkPipelineRenderingCreateInfo target = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                            .colorAttachmentCount = 1, .pColorAttachmentFormats = &FORMAT};
    VkGraphicsPipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &target, .stageCount = 2, .pStages = stages,
        .pVertexInputState = &input, .pInputAssemblyState = &assembly, .pViewportState = &viewport,
        .pRasterizationState = &raster, .pMultisampleState = &samples, .pColorBlendState = &blend,
        .layout = scene.layout};
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &scene.pipeline));
    for (int i = 0; i < 2; i++) vkDestroyShaderModule(device, stages[i].module, NULL);
    return scene;
}

static void destroy_scene(Scene scene) {
    vkDestroyPipeline(device, scene.pipeline, NULL);
    vkDestroyPipelineLayout(device, scene.layout, NULL);
}

static void create_descriptors(Network *network, Picture input, Picture output) {
    VkDescriptorSetLayoutBinding bindings[] = {{0, VK_DESCRIPTOR_TYPE_TENSOR_ARM, 1, VK_SHADER_STAGE_ALL, NULL},
                                               {1, VK_DESCRIPTOR_TYPE_TENSOR_ARM, 1, VK_SHADER_STAGE_ALL, NULL}};
    VkDescriptorSetLayoutCreateInfo set_layout = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                  .bindingCount = 2, .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &set_layout, NULL, &network->set_layout));
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                         .pSetLayouts = &network->set_layout};
    CHECK(vkCreatePipelineLayout(device, &layout, NULL, &network->layout));
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_TENSOR_ARM, 2}};
    CHECK(vkCreateDescriptorPool(device, &pool, NULL, &network->pool));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = network->pool,
                                       .descriptorSetCount = 1, .pSetLayouts = &network->set_layout};
    CHECK(vkAllocateDescriptorSets(device, &set, &network->set));
    for (uint32_t binding = 0; binding < 2; binding++) {
        VkWriteDescriptorSetTensorARM view = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_TENSOR_ARM, .tensorViewCount = 1,
                                              .pTensorViews = binding ? &output.tensor_view : &input.tensor_view};
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &view, .dstSet = network->set,
                                      .dstBinding = binding, .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_TENSOR_ARM};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
}

/* A session holds the graph's intermediate tensors, in at most one allocation on this device. */
static void create_session(Network *network) {
    VkDataGraphPipelineSessionCreateInfoARM info = {VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_SESSION_CREATE_INFO_ARM,
                                                    .dataGraphPipeline = network->pipeline};
    CHECK(ARM_CALL(vkCreateDataGraphPipelineSessionARM)(device, &info, NULL, &network->session));
    VkDataGraphPipelineSessionBindPointRequirementsInfoARM points = {
        VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_SESSION_BIND_POINT_REQUIREMENTS_INFO_ARM, .session = network->session};
    VkDataGraphPipelineSessionBindPointRequirementARM point = {
        .sType = VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_SESSION_BIND_POINT_REQUIREMENT_ARM};
    uint32_t count = 1;
    CHECK(ARM_CALL(vkGetDataGraphPipelineSessionBindPointRequirementsARM)(device, &points, &count, &point));
    if (count == 0) return;

    VkDataGraphPipelineSessionMemoryRequirementsInfoARM query = {
        VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_SESSION_MEMORY_REQUIREMENTS_INFO_ARM, .session = network->session,
        .bindPoint = point.bindPoint};
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    ARM_CALL(vkGetDataGraphPipelineSessionMemoryRequirementsARM)(device, &query, &needs);
    network->session_memory = allocate(needs.memoryRequirements.size, needs.memoryRequirements.memoryTypeBits);
    VkBindDataGraphPipelineSessionMemoryInfoARM bind = {
        VK_STRUCTURE_TYPE_BIND_DATA_GRAPH_PIPELINE_SESSION_MEMORY_INFO_ARM, .session = network->session,
        .bindPoint = point.bindPoint, .memory = network->session_memory};
    CHECK(ARM_CALL(vkBindDataGraphPipelineSessionMemoryARM)(device, 1, &bind));
}

static Network create_network(Picture input, Picture output) {
    Network network = {0};
    create_descriptors(&network, input, output);
    /* The format matches the module, whose integers have no sign. TOSA reads them as signed. */
    VkTensorDescriptionARM filters = {VK_STRUCTURE_TYPE_TENSOR_DESCRIPTION_ARM, .tiling = VK_TENSOR_TILING_LINEAR_ARM,
                                      .format = VK_FORMAT_R8_UINT, .dimensionCount = 4,
                                      .pDimensions = (int64_t[]){2, 3, 3, 4},
                                      .usage = VK_TENSOR_USAGE_DATA_GRAPH_BIT_ARM};
    VkDataGraphPipelineConstantARM constant = {VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_CONSTANT_ARM, &filters,
                                               .id = 0, .pConstantData = SOBEL};
    VkDataGraphPipelineShaderModuleCreateInfoARM code = {
        VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_SHADER_MODULE_CREATE_INFO_ARM, .module = load_module("ink.spv"),
        .pName = "main", .constantCount = 1, .pConstants = &constant};
    VkDataGraphPipelineResourceInfoARM resources[] = {
        {VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_RESOURCE_INFO_ARM, &PIXELS, .binding = 0},
        {VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_RESOURCE_INFO_ARM, &PIXELS, .binding = 1}};
    VkDataGraphPipelineCreateInfoARM info = {VK_STRUCTURE_TYPE_DATA_GRAPH_PIPELINE_CREATE_INFO_ARM, &code,
                                             .layout = network.layout, .resourceInfoCount = 2,
                                             .pResourceInfos = resources};
    CHECK(ARM_CALL(vkCreateDataGraphPipelinesARM)(device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL,
                                                  &network.pipeline));
    vkDestroyShaderModule(device, code.module, NULL);
    create_session(&network);
    return network;
}

static void destroy_network(Network network) {
    ARM_CALL(vkDestroyDataGraphPipelineSessionARM)(device, network.session, NULL);
    vkFreeMemory(device, network.session_memory, NULL);
    vkDestroyPipeline(device, network.pipeline, NULL);
    vkDestroyPipelineLayout(device, network.layout, NULL);
    vkDestroyDescriptorPool(device, network.pool, NULL);
    vkDestroyDescriptorSetLayout(device, network.set_layout, NULL);
}

/* It has room for two pictures side by side, and needs no display. */
static Window create_window(void) {
    Window window;
    VkHeadlessSurfaceCreateInfoEXT surface = {.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    CHECK(vkCreateHeadlessSurfaceEXT(instance, &surface, NULL, &window.surface));
    VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR, .surface = window.surface, .minImageCount = 4,
        .imageFormat = FORMAT, .imageExtent = {2 * WIDTH, HEIGHT}, .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT, .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR, .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    CHECK(vkCreateSwapchainKHR(device, &info, NULL, &window.swapchain));
    CHECK(vkGetSwapchainImagesKHR(device, window.swapchain, &(uint32_t){MAX_SWAPCHAIN_IMAGES}, window.images));
    return window;
}

/* Changes an image's layout, and makes all writes so far visible. That includes those through a tensor. */
static void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    const VkPipelineStageFlags2 all = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
    const VkAccessFlags2 write = VK_ACCESS_2_MEMORY_WRITE_BIT, any = write | VK_ACCESS_2_MEMORY_READ_BIT;
    VkMemoryBarrier2 memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, NULL, all, write, all, any};
    VkImageMemoryBarrier2 layout = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, NULL, all, write, all, any,
                                    .oldLayout = from, .newLayout = to, .image = image,
                                    .subresourceRange = WHOLE_IMAGE};
    VkDependencyInfo info = {VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory,
                             .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &layout};
    vkCmdPipelineBarrier2(commands, &info);
}

static void record_scene(VkCommandBuffer commands, Scene scene, Picture target) {
    const VkImageLayout drawing = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    transition(commands, target.image, VK_IMAGE_LAYOUT_UNDEFINED, drawing);
    VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = target.image_view,
                                       .imageLayout = drawing, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                       .clearValue.color.float32 = {1, 1, 1, 1}};
    VkRenderingInfo rendering = {VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = AREA, .layerCount = 1,
                                 .colorAttachmentCount = 1, .pColorAttachments = &color};
    vkCmdBeginRendering(commands, &rendering);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene.pipeline);
    vkCmdDraw(commands, TOWER_VERTICES, TOWERS, 0, 0);
    vkCmdEndRendering(commands);
    transition(commands, target.image, drawing, VK_IMAGE_LAYOUT_TENSOR_ALIASING_ARM);
}

static void record_network(VkCommandBuffer commands, Network network, Picture output) {
    const VkPipelineBindPoint graph = VK_PIPELINE_BIND_POINT_DATA_GRAPH_ARM;
    transition(commands, output.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TENSOR_ALIASING_ARM);
    vkCmdBindPipeline(commands, graph, network.pipeline);
    vkCmdBindDescriptorSets(commands, graph, network.layout, 0, 1, &network.set, 0, NULL);
    ARM_CALL(vkCmdDispatchDataGraphARM)(commands, network.session, NULL);
}

static void record_side_by_side(VkCommandBuffer commands, const Picture pictures[2], VkImage screen) {
    const VkImageLayout source = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, target = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
    const VkImageSubresourceLayers layer = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    transition(commands, screen, VK_IMAGE_LAYOUT_UNDEFINED, target);
    for (int i = 0; i < 2; i++) {
        transition(commands, pictures[i].image, VK_IMAGE_LAYOUT_TENSOR_ALIASING_ARM, source);
        VkImageCopy region = {layer, {0, 0, 0}, layer, {i * WIDTH, 0, 0}, {WIDTH, HEIGHT, 1}};
        vkCmdCopyImage(commands, pictures[i].image, source, screen, target, 1, &region);
    }
    transition(commands, screen, target, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
}

static void show_frame(Window window, Scene scene, Network network, const Picture pictures[2]) {
    VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore acquired, finished;
    CHECK(vkCreateSemaphore(device, &semaphore, NULL, &acquired));
    CHECK(vkCreateSemaphore(device, &semaphore, NULL, &finished));
    uint32_t index;
    CHECK(vkAcquireNextImageKHR(device, window.swapchain, UINT64_MAX, acquired, VK_NULL_HANDLE, &index));

    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(device, &pool_info, NULL, &pool));
    VkCommandBufferAllocateInfo commands_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
                                                 .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &commands_info, &commands));
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    record_scene(commands, scene, pictures[0]);
    record_network(commands, network, pictures[1]);
    record_side_by_side(commands, pictures, window.images[index]);
    CHECK(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .waitSemaphoreCount = 1, .pWaitSemaphores = &acquired,
                           .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_TRANSFER_BIT},
                           .commandBufferCount = 1, .pCommandBuffers = &commands,
                           .signalSemaphoreCount = 1, .pSignalSemaphores = &finished};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .waitSemaphoreCount = 1,
                                .pWaitSemaphores = &finished, .swapchainCount = 1, .pSwapchains = &window.swapchain,
                                .pImageIndices = &index};
    CHECK(vkQueuePresentKHR(queue, &present));
    CHECK(vkQueueWaitIdle(queue));

    vkDestroyCommandPool(device, pool, NULL);
    vkDestroySemaphore(device, finished, NULL);
    vkDestroySemaphore(device, acquired, NULL);
}

int main(void) {
    open_device();
    Window window = create_window();
    Picture pictures[2] = {create_picture(), create_picture()};
    Scene scene = create_scene();
    Network network = create_network(pictures[0], pictures[1]);

    show_frame(window, scene, network, pictures);

    destroy_network(network);
    destroy_scene(scene);
    destroy_picture(pictures[1]);
    destroy_picture(pictures[0]);
    vkDestroySwapchainKHR(device, window.swapchain, NULL);
    vkDestroySurfaceKHR(instance, window.surface, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
