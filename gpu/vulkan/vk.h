// Go cannot call a C function pointer, so each Vulkan entry point has a
// trampoline here, named as in Vulkan less the "vk", which supplies the instance
// or device. Those that a frame calls also build their structures, on the C
// stack: built in Go they would be allocated, and pinned.
#ifndef KILN_VK_H
#define KILN_VK_H

#define VK_NO_PROTOTYPES
// Handles need not be addresses, so Go must not take them for pointers.
#define VK_USE_64_BIT_PTR_DEFINES 0
#define VK_ENABLE_BETA_EXTENSIONS // for VK_KHR_portability_subset
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define GLOBAL_FUNCTIONS(F) \
	F(CreateInstance) F(EnumerateInstanceVersion) F(EnumerateInstanceExtensionProperties)

#define INSTANCE_FUNCTIONS(F) \
	F(DestroyInstance) F(CreateDebugUtilsMessengerEXT) F(DestroyDebugUtilsMessengerEXT) \
	F(SetDebugUtilsObjectNameEXT) F(CmdBeginDebugUtilsLabelEXT) F(CmdEndDebugUtilsLabelEXT) F(GetPhysicalDeviceToolProperties) \
	F(EnumeratePhysicalDevices) F(EnumerateDeviceExtensionProperties) F(CreateDevice) F(GetDeviceProcAddr) \
	F(GetPhysicalDeviceProperties2) F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceMemoryProperties) \
	F(GetPhysicalDeviceFormatProperties) F(GetPhysicalDeviceQueueFamilyProperties) \
	F(DestroySurfaceKHR) F(GetPhysicalDeviceSurfaceSupportKHR) F(GetPhysicalDeviceSurfaceCapabilitiesKHR) \
	F(GetPhysicalDeviceSurfaceFormatsKHR) F(GetPhysicalDeviceSurfacePresentModesKHR)

#define OBJECTS(F) \
	F(Buffer) F(Image) F(ImageView) F(Sampler) F(Fence) F(Semaphore) F(CommandPool) F(DescriptorPool) \
	F(DescriptorSetLayout) F(PipelineLayout) F(PipelineCache) F(ShaderModule) F(QueryPool)

#define DEVICE_FUNCTIONS(F) \
	F(DestroyDevice) F(QueueWaitIdle) F(GetDeviceQueue) F(QueueSubmit2) F(WaitForFences) F(ResetFences) \
	F(AllocateMemory) F(FreeMemory) F(MapMemory) F(BindBufferMemory) F(BindImageMemory) \
	F(GetBufferMemoryRequirements) F(GetImageMemoryRequirements) \
	F(CreateGraphicsPipelines) F(CreateComputePipelines) F(DestroyPipeline) F(GetPipelineCacheData) F(MergePipelineCaches) \
	F(AllocateDescriptorSets) F(UpdateDescriptorSets) F(ResetDescriptorPool) \
	F(ResetQueryPool) F(GetQueryPoolResults) F(CmdWriteTimestamp) \
	F(AllocateCommandBuffers) F(ResetCommandPool) F(BeginCommandBuffer) F(EndCommandBuffer) \
	F(CreateSwapchainKHR) F(DestroySwapchainKHR) F(GetSwapchainImagesKHR) F(AcquireNextImageKHR) F(QueuePresentKHR) \
	F(CmdPipelineBarrier2) F(CmdCopyBuffer) F(CmdCopyBufferToImage) F(CmdCopyImageToBuffer) F(CmdCopyImage) \
	F(CmdBlitImage) F(CmdBeginRendering) F(CmdEndRendering) F(CmdSetViewport) F(CmdSetScissor) \
	F(CmdSetCullMode) F(CmdSetFrontFace) F(CmdSetDepthCompareOp) F(CmdSetDepthWriteEnable) \
	F(CmdBindPipeline) F(CmdBindDescriptorSets) F(CmdPushDescriptorSetKHR) \
	F(CmdBindVertexBuffers) F(CmdBindIndexBuffer) F(CmdDrawIndexed) F(CmdDispatch) F(CmdSetStencilReference)

// Api is an instance, or a device of that instance, with its entry points.
// Those of an extension that is not enabled are null.
typedef struct {
	VkInstance instance;
	VkDevice device;
	PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#define MEMBER(name) PFN_vk##name name;
#define MEMBERS(type) MEMBER(Create##type) MEMBER(Destroy##type)
	GLOBAL_FUNCTIONS(MEMBER) INSTANCE_FUNCTIONS(MEMBER) DEVICE_FUNCTIONS(MEMBER) OBJECTS(MEMBERS)
} Api;

#define FN static inline
#define FROM_INSTANCE(name) a->name = (PFN_vk##name)a->GetInstanceProcAddr(a->instance, "vk" #name);
#define FROM_DEVICE(name) a->name = (PFN_vk##name)a->GetDeviceProcAddr(a->device, "vk" #name);
#define PAIR_FROM_DEVICE(type) FROM_DEVICE(Create##type) FROM_DEVICE(Destroy##type)

// The instance.

// NewApi returns memory to be freed, or null if the loader is Vulkan 1.0's.
FN Api *NewApi(void *getInstanceProcAddr) {
	Api api = {.GetInstanceProcAddr = (PFN_vkGetInstanceProcAddr)getInstanceProcAddr}, *a = &api;
	GLOBAL_FUNCTIONS(FROM_INSTANCE)
	if (!api.EnumerateInstanceVersion || !(a = malloc(sizeof api))) return NULL;
	*a = api;
	return a;
}
FN VkResult EnumerateInstanceExtensionProperties(Api *a, uint32_t *n, VkExtensionProperties *out) { return a->EnumerateInstanceExtensionProperties(NULL, n, out); }
FN VkResult CreateInstance(Api *a, const VkInstanceCreateInfo *info) {
	VkResult r = a->CreateInstance(info, NULL, &a->instance);
	if (r == VK_SUCCESS) { INSTANCE_FUNCTIONS(FROM_INSTANCE) } else a->instance = NULL;
	return r;
}
FN void DestroyInstance(Api *a) { if (a->instance) a->DestroyInstance(a->instance, NULL); free(a); }
FN VkResult CreateDebugUtilsMessenger(Api *a, VkDebugUtilsMessengerCreateInfoEXT info, uintptr_t user, VkDebugUtilsMessengerEXT *out) {
	info.pUserData = (void *)user;
	return a->CreateDebugUtilsMessengerEXT(a->instance, &info, NULL, out);
}
FN void DestroyDebugUtilsMessenger(Api *a, VkDebugUtilsMessengerEXT m) { a->DestroyDebugUtilsMessengerEXT(a->instance, m, NULL); }
FN void DestroySurface(Api *a, VkSurfaceKHR s) { a->DestroySurfaceKHR(a->instance, s, NULL); }

// Physical devices.

typedef VkPhysicalDevice Gpu;
FN VkResult EnumeratePhysicalDevices(Api *a, uint32_t *n, Gpu *out) { return a->EnumeratePhysicalDevices(a->instance, n, out); }
FN VkResult EnumerateDeviceExtensionProperties(Api *a, Gpu g, uint32_t *n, VkExtensionProperties *out) { return a->EnumerateDeviceExtensionProperties(g, NULL, n, out); }
FN void GetProperties(Api *a, Gpu g, VkPhysicalDeviceProperties2 *out) { a->GetPhysicalDeviceProperties2(g, out); }
FN void GetFeatures(Api *a, Gpu g, VkPhysicalDeviceFeatures2 *out) { a->GetPhysicalDeviceFeatures2(g, out); }
FN void GetMemoryProperties(Api *a, Gpu g, VkPhysicalDeviceMemoryProperties *out) { a->GetPhysicalDeviceMemoryProperties(g, out); }
FN void GetFormatProperties(Api *a, Gpu g, VkFormat f, VkFormatProperties *out) { a->GetPhysicalDeviceFormatProperties(g, f, out); }
FN void GetQueueFamilyProperties(Api *a, Gpu g, uint32_t *n, VkQueueFamilyProperties *out) { a->GetPhysicalDeviceQueueFamilyProperties(g, n, out); }
FN uint32_t CountTools(Api *a, Gpu g) { uint32_t n = 0; if (a->GetPhysicalDeviceToolProperties) a->GetPhysicalDeviceToolProperties(g, &n, NULL); return n; }
FN VkResult GetSurfaceSupport(Api *a, Gpu g, uint32_t family, VkSurfaceKHR s, VkBool32 *out) { return a->GetPhysicalDeviceSurfaceSupportKHR(g, family, s, out); }
FN VkResult GetSurfaceCapabilities(Api *a, Gpu g, VkSurfaceKHR s, VkSurfaceCapabilitiesKHR *out) { return a->GetPhysicalDeviceSurfaceCapabilitiesKHR(g, s, out); }
FN VkResult GetSurfaceFormats(Api *a, Gpu g, VkSurfaceKHR s, uint32_t *n, VkSurfaceFormatKHR *out) { return a->GetPhysicalDeviceSurfaceFormatsKHR(g, s, n, out); }
FN VkResult GetSurfacePresentModes(Api *a, Gpu g, VkSurfaceKHR s, uint32_t *n, VkPresentModeKHR *out) { return a->GetPhysicalDeviceSurfacePresentModesKHR(g, s, n, out); }

// The device and its objects.

// CreateDevice gives the device a table of its own, which DestroyDevice frees.
FN VkResult CreateDevice(const Api *instance, Gpu g, const VkDeviceCreateInfo *info, Api **out) {
	Api *a = malloc(sizeof *a);
	if (!a) return VK_ERROR_OUT_OF_HOST_MEMORY;
	*a = *instance;
	VkResult r = a->CreateDevice(g, info, NULL, &a->device);
	if (r != VK_SUCCESS) { free(a); return r; }
	DEVICE_FUNCTIONS(FROM_DEVICE) OBJECTS(PAIR_FROM_DEVICE)
	*out = a;
	return r;
}
FN void DestroyDevice(Api *a) { a->DestroyDevice(a->device, NULL); free(a); }
FN VkQueue GetDeviceQueue(Api *a, uint32_t family) { VkQueue q; a->GetDeviceQueue(a->device, family, 0, &q); return q; }
FN VkResult QueueWaitIdle(Api *a, VkQueue q) { return a->QueueWaitIdle(q); }
FN void SetObjectName(Api *a, VkObjectType type, uint64_t object, const char *name) {
	a->SetDebugUtilsObjectNameEXT(a->device, &(VkDebugUtilsObjectNameInfoEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, object, name});
}

#define CREATE_AND_DESTROY(T) \
	FN VkResult Create##T(Api *a, const Vk##T##CreateInfo *info, Vk##T *out) { return a->Create##T(a->device, info, NULL, out); } \
	FN void Destroy##T(Api *a, Vk##T object) { a->Destroy##T(a->device, object, NULL); }
OBJECTS(CREATE_AND_DESTROY)

FN VkResult AllocateMemory(Api *a, const VkMemoryAllocateInfo *info, VkDeviceMemory *out) { return a->AllocateMemory(a->device, info, NULL, out); }
FN void FreeMemory(Api *a, VkDeviceMemory m) { a->FreeMemory(a->device, m, NULL); }
FN VkResult MapMemory(Api *a, VkDeviceMemory m, void **out) { return a->MapMemory(a->device, m, 0, VK_WHOLE_SIZE, 0, out); }
FN VkMemoryRequirements GetBufferMemoryRequirements(Api *a, VkBuffer b) { VkMemoryRequirements r; a->GetBufferMemoryRequirements(a->device, b, &r); return r; }
FN VkMemoryRequirements GetImageMemoryRequirements(Api *a, VkImage i) { VkMemoryRequirements r; a->GetImageMemoryRequirements(a->device, i, &r); return r; }
FN VkResult BindBufferMemory(Api *a, VkBuffer b, VkDeviceMemory m, VkDeviceSize at) { return a->BindBufferMemory(a->device, b, m, at); }
FN VkResult BindImageMemory(Api *a, VkImage i, VkDeviceMemory m, VkDeviceSize at) { return a->BindImageMemory(a->device, i, m, at); }
FN VkResult CreateGraphicsPipeline(Api *a, VkPipelineCache c, const VkGraphicsPipelineCreateInfo *info, VkPipeline *out) { return a->CreateGraphicsPipelines(a->device, c, 1, info, NULL, out); }
FN VkResult CreateComputePipeline(Api *a, VkPipelineCache c, const VkComputePipelineCreateInfo *info, VkPipeline *out) { return a->CreateComputePipelines(a->device, c, 1, info, NULL, out); }
FN void DestroyPipeline(Api *a, VkPipeline p) { a->DestroyPipeline(a->device, p, NULL); }
FN VkResult GetPipelineCacheData(Api *a, VkPipelineCache c, size_t *n, void *out) { return a->GetPipelineCacheData(a->device, c, n, out); }
FN VkResult MergePipelineCaches(Api *a, VkPipelineCache to, uint32_t n, const VkPipelineCache *from) { return a->MergePipelineCaches(a->device, to, n, from); }
FN VkResult AllocateCommandBuffers(Api *a, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *out) { return a->AllocateCommandBuffers(a->device, info, out); }
FN VkResult ResetDescriptorPool(Api *a, VkDescriptorPool p) { return a->ResetDescriptorPool(a->device, p, 0); }
FN void ResetQueryPool(Api *a, VkQueryPool p, uint32_t first, uint32_t n) { a->ResetQueryPool(a->device, p, first, n); }
FN VkResult GetTimestamps(Api *a, VkQueryPool p, uint32_t first, uint32_t n, uint64_t *out) { return a->GetQueryPoolResults(a->device, p, first, n, n * sizeof *out, out, sizeof *out, VK_QUERY_RESULT_64_BIT); }
FN VkResult CreateSwapchain(Api *a, const VkSwapchainCreateInfoKHR *info, VkSwapchainKHR *out) { return a->CreateSwapchainKHR(a->device, info, NULL, out); }
FN void DestroySwapchain(Api *a, VkSwapchainKHR s) { a->DestroySwapchainKHR(a->device, s, NULL); }
FN VkResult GetSwapchainImages(Api *a, VkSwapchainKHR s, uint32_t *n, VkImage *out) { return a->GetSwapchainImagesKHR(a->device, s, n, out); }

// Submitting and presenting.

typedef VkCommandBuffer Cmd;
FN VkResult WaitForFence(Api *a, VkFence f) { return a->WaitForFences(a->device, 1, &f, VK_TRUE, UINT64_MAX); }
FN VkResult BeginCommands(Api *a, VkCommandPool pool, Cmd c) {
	VkResult r = a->ResetCommandPool(a->device, pool, 0);
	return r != VK_SUCCESS ? r : a->BeginCommandBuffer(c, &(VkCommandBufferBeginInfo){
		VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT});
}
// SubmitCommands ends c and submits it. The semaphores may be null.
FN VkResult SubmitCommands(Api *a, VkQueue q, Cmd c, VkSemaphore wait, VkSemaphore signal, VkFence done) {
	VkResult r = a->EndCommandBuffer(c);
	if (r == VK_SUCCESS) r = a->ResetFences(a->device, 1, &done);
	return r != VK_SUCCESS ? r : a->QueueSubmit2(q, 1, &(VkSubmitInfo2){
		VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0,
		wait != 0, &(VkSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, .semaphore = wait, .stageMask = VK_PIPELINE_STAGE_TRANSFER_BIT},
		1, &(VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = c},
		signal != 0, &(VkSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, .semaphore = signal, .stageMask = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
	}, done);
}
FN VkResult AcquireNextImage(Api *a, VkSwapchainKHR s, uint64_t timeout, VkSemaphore signal, uint32_t *out) { return a->AcquireNextImageKHR(a->device, s, timeout, signal, 0, out); }
FN VkResult QueuePresent(Api *a, VkQueue q, VkSwapchainKHR s, uint32_t image, VkSemaphore wait) {
	return a->QueuePresentKHR(q, &(VkPresentInfoKHR){VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, NULL, 1, &wait, 1, &s, &image, NULL});
}

// CMD drops a command that has no buffer, as after the device is lost.
#define CMD(name, ...) if (c) a->Cmd##name(c, ##__VA_ARGS__)

// Barriers and copies.

// Use is one way of touching memory: one side of a barrier.
typedef struct { VkPipelineStageFlags stages; VkAccessFlags access; VkImageLayout layout; } Use;

FN void CmdMemoryBarrier(Api *a, Cmd c, Use from, Use to) {
	VkMemoryBarrier2 b = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, NULL, from.stages, from.access, to.stages, to.access};
	CMD(PipelineBarrier2, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &b});
}
FN void CmdImageBarriers(Api *a, Cmd c, uint32_t n, const VkImageMemoryBarrier2 *b) {
	CMD(PipelineBarrier2, &(VkDependencyInfo){VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = n, .pImageMemoryBarriers = b});
}
#define FROM_LAYOUT VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
#define TO_LAYOUT VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL
FN void CmdCopyBuffer(Api *a, Cmd c, VkBuffer from, VkBuffer to, VkBufferCopy r) { CMD(CopyBuffer, from, to, 1, &r); }
FN void CmdCopyBufferToImage(Api *a, Cmd c, VkBuffer from, VkImage to, VkBufferImageCopy r) { CMD(CopyBufferToImage, from, to, TO_LAYOUT, 1, &r); }
FN void CmdCopyImageToBuffer(Api *a, Cmd c, VkImage from, VkBuffer to, VkBufferImageCopy r) { CMD(CopyImageToBuffer, from, FROM_LAYOUT, to, 1, &r); }
FN void CmdCopyImage(Api *a, Cmd c, VkImage from, VkImage to, VkImageCopy r) { CMD(CopyImage, from, FROM_LAYOUT, to, TO_LAYOUT, 1, &r); }
FN void CmdBlitImage(Api *a, Cmd c, VkImage from, VkImage to, VkImageBlit r) { CMD(BlitImage, from, FROM_LAYOUT, to, TO_LAYOUT, 1, &r, VK_FILTER_LINEAR); }

// Drawing.

// Attachment is absent if its view is null. A depth or stencil is cleared to clear[0].
typedef struct { VkImageView view; VkAttachmentLoadOp load; VkAttachmentStoreOp store; float clear[4]; } Attachment;
enum { COLORS = 4 };
typedef struct { VkExtent2D size; uint32_t colorCount; Attachment colors[COLORS], depth, stencil; } Targets;

FN VkRenderingAttachmentInfo attachmentInfo(Attachment t, VkImageLayout layout) {
	return (VkRenderingAttachmentInfo){VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
		.imageView = t.view, .imageLayout = layout, .loadOp = t.load, .storeOp = t.store,
		.clearValue.color.float32 = {t.clear[0], t.clear[1], t.clear[2], t.clear[3]}};
}
FN void CmdBeginRendering(Api *a, Cmd c, const Targets *t, uint32_t stencilReference) {
	VkRenderingAttachmentInfo colors[COLORS];
	for (uint32_t i = 0; i < t->colorCount; i++) colors[i] = attachmentInfo(t->colors[i], VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
	VkRenderingAttachmentInfo depth = attachmentInfo(t->depth, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
	VkRenderingAttachmentInfo stencil = attachmentInfo(t->stencil, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
	stencil.clearValue.depthStencil = (VkClearDepthStencilValue){.stencil = t->stencil.clear[0]};
	CMD(BeginRendering, &(VkRenderingInfo){VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = t->size, .layerCount = 1,
		.colorAttachmentCount = t->colorCount, .pColorAttachments = colors,
		.pDepthAttachment = t->depth.view ? &depth : NULL, .pStencilAttachment = t->stencil.view ? &stencil : NULL});
	CMD(SetStencilReference, VK_STENCIL_FACE_FRONT_AND_BACK, stencilReference);
}
FN void CmdEndRendering(Api *a, Cmd c) { CMD(EndRendering); }
FN void CmdSetViewport(Api *a, Cmd c, VkViewport v, VkRect2D scissor) { CMD(SetViewport, 0, 1, &v); CMD(SetScissor, 0, 1, &scissor); }
FN void CmdSetScissor(Api *a, Cmd c, VkRect2D scissor) { CMD(SetScissor, 0, 1, &scissor); }
FN void CmdWriteTimestamp(Api *a, Cmd c, VkQueryPool p, uint32_t query) { CMD(WriteTimestamp, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, p, query); }
FN void CmdSetRaster(Api *a, Cmd c, VkCullModeFlags cull, VkFrontFace front) { CMD(SetCullMode, cull); CMD(SetFrontFace, front); }
FN void CmdSetDepth(Api *a, Cmd c, VkCompareOp test, VkBool32 write) { CMD(SetDepthCompareOp, test); CMD(SetDepthWriteEnable, write); }
FN void CmdBindPipeline(Api *a, Cmd c, VkPipelineBindPoint point, VkPipeline p) { CMD(BindPipeline, point, p); }
FN void CmdBindMesh(Api *a, Cmd c, VkBuffer vertices, VkBuffer extras, VkBuffer skin, VkBuffer indices, VkIndexType type) {
	CMD(BindVertexBuffers, 0, 3, (VkBuffer[]){vertices, extras, skin}, (VkDeviceSize[3]){0});
	CMD(BindIndexBuffer, indices, 0, type);
}
// CmdDraw offsets the buffer, not the first instance, so that instances count from 0 as in GL.
FN void CmdDraw(Api *a, Cmd c, uint32_t indices, VkBuffer instances, VkDeviceSize offset, uint32_t count) {
	CMD(BindVertexBuffers, 3, 1, &instances, &offset);
	CMD(DrawIndexed, indices, count, 0, 0, 0);
}
FN void CmdDispatch(Api *a, Cmd c, uint32_t x, uint32_t y, uint32_t z) { CMD(Dispatch, x, y, z); }
FN void CmdBeginLabel(Api *a, Cmd c, const char *name) { CMD(BeginDebugUtilsLabelEXT, &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name}); }
FN void CmdEndLabel(Api *a, Cmd c) { CMD(EndDebugUtilsLabelEXT); }

// Descriptors holds what is bound, in the order of the binding numbers.
enum {
	BLOCKS = 3, TEXTURES = 16, IMAGES = 4, BUFFERS = 4,
	FIRST_TEXTURE = BLOCKS, FIRST_IMAGE = FIRST_TEXTURE + TEXTURES, FIRST_BUFFER = FIRST_IMAGE + IMAGES, BINDINGS = FIRST_BUFFER + BUFFERS,
};
typedef struct {
	VkDescriptorBufferInfo blocks[BLOCKS];
	VkDescriptorImageInfo textures[TEXTURES], images[IMAGES];
	VkDescriptorBufferInfo buffers[BUFFERS];
} Descriptors;

FN VkDescriptorType DescriptorType(uint32_t binding) {
	return binding < FIRST_TEXTURE ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : binding < FIRST_IMAGE ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER :
		binding < FIRST_BUFFER ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

// CmdBindDescriptors binds those in the mask: by pushing if pool is null, or else in a new set.
FN VkResult CmdBindDescriptors(Api *a, Cmd c, VkPipelineBindPoint point, VkDescriptorPool pool, VkDescriptorSetLayout setLayout,
		VkPipelineLayout layout, uint32_t mask, const Descriptors *d) {
	VkDescriptorSet set = 0;
	if (pool) {
		VkResult r = a->AllocateDescriptorSets(a->device, &(VkDescriptorSetAllocateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool, 1, &setLayout}, &set);
		if (r != VK_SUCCESS) return r;
	}
	VkWriteDescriptorSet writes[BINDINGS];
	uint32_t n = 0;
	for (uint32_t i = 0; mask >> i; i++) {
		if (!(mask >> i & 1)) continue;
		VkWriteDescriptorSet w = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = i, .descriptorCount = 1};
		w.descriptorType = DescriptorType(i);
		if (i < FIRST_TEXTURE) w.pBufferInfo = &d->blocks[i];
		else if (i < FIRST_IMAGE) w.pImageInfo = &d->textures[i - FIRST_TEXTURE];
		else if (i < FIRST_BUFFER) w.pImageInfo = &d->images[i - FIRST_IMAGE];
		else w.pBufferInfo = &d->buffers[i - FIRST_BUFFER];
		writes[n++] = w;
	}
	if (pool) {
		a->UpdateDescriptorSets(a->device, n, writes, 0, NULL);
		CMD(BindDescriptorSets, point, layout, 0, 1, &set, 0, NULL);
	} else {
		CMD(PushDescriptorSetKHR, point, layout, 0, n, writes);
	}
	return VK_SUCCESS;
}

#endif
