#include <cstdint>
#include <cstdlib>
#include <cstring>

#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>

// Returns memory from malloc, or NULL.
extern "C" void *kilnDracoEncode(int faces, const float *positions, const uint8_t *colors, int sequential, size_t *size) {
  draco::TriangleSoupMeshBuilder builder;
  builder.Start(faces);
  const int position = builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
  const int color = builder.AddAttribute(draco::GeometryAttribute::COLOR, 4, draco::DT_UINT8);
  for (draco::FaceIndex f(0); f < faces; ++f, positions += 9, colors += 12) {
    builder.SetAttributeValuesForFace(position, f, positions, positions + 3, positions + 6);
    builder.SetAttributeValuesForFace(color, f, colors, colors + 4, colors + 8);
  }
  const std::unique_ptr<draco::Mesh> mesh = builder.Finalize();

  draco::Encoder encoder;
  encoder.SetEncodingMethod(sequential ? draco::MESH_SEQUENTIAL_ENCODING : draco::MESH_EDGEBREAKER_ENCODING);
  encoder.SetAttributeQuantization(draco::GeometryAttribute::POSITION, 14);
  draco::EncoderBuffer buffer;
  if (!mesh || !encoder.EncodeMeshToBuffer(*mesh, &buffer).ok()) return nullptr;
  *size = buffer.size();
  return memcpy(malloc(*size), buffer.data(), *size);
}
