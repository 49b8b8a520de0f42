#include "shim.h"

#include <cstdio>
#include <cstring>
#include <exception>

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

struct KilnDracoMesh {
  std::unique_ptr<draco::Mesh> mesh;
};

namespace {

// Reads the counts that open the stream, since the decoder allocates for them
// before it finds out whether the data is there. Returns why it could not.
const char *readClaims(draco::DecoderBuffer buffer, uint32_t *points, uint32_t *faces) {
  draco::DracoHeader header;
  if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok()) return "no Draco header";
  if (header.encoder_type != draco::TRIANGULAR_MESH) return "not a triangle mesh";
  if (header.version_major != 2) return "the bitstream is not version 2";
  buffer.set_bitstream_version(DRACO_BITSTREAM_VERSION(header.version_major, header.version_minor));
  if (header.flags & METADATA_FLAG_MASK) {
    draco::GeometryMetadata metadata;
    if (!draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata)) return "bad metadata";
  }
  const bool old = header.version_minor < 2;
  auto varint = [&](uint32_t *out) { return draco::DecodeVarint(out, &buffer); };
  bool ok;
  if (header.encoder_method == draco::MESH_SEQUENTIAL_ENCODING) {
    ok = old ? buffer.Decode(faces) && buffer.Decode(points) : varint(faces) && varint(points);
  } else {
    uint8_t traversal;
    uint32_t added;
    ok = buffer.Decode(&traversal) && (!old || varint(&added)) && varint(points) && varint(faces);
  }
  return ok ? nullptr : "the data is cut short";
}

void fail(KilnDracoResult *result, const char *why) { snprintf(result->error, sizeof result->error, "%s", why); }

} // namespace

KilnDracoResult kilnDracoDecode(const void *data, size_t size, uint32_t max_points, uint32_t max_faces) {
  KilnDracoResult result = {};
  try {
    draco::DecoderBuffer buffer;
    buffer.Init(static_cast<const char *>(data), size);
    if (const char *why = readClaims(buffer, &result.points, &result.faces)) {
      fail(&result, why);
      return result;
    }
    if (result.points > max_points || result.faces > max_faces) {
      result.too_large = 1;
      return result;
    }
    auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    if (!decoded.ok()) {
      fail(&result, decoded.status().error_msg());
      return result;
    }
    result.mesh = new KilnDracoMesh{std::move(decoded).value()};
    result.points = result.mesh->mesh->num_points();
    result.faces = result.mesh->mesh->num_faces();
  } catch (const std::exception &e) {
    fail(&result, e.what());
  }
  return result;
}

void kilnDracoIndices(const KilnDracoMesh *m, uint32_t *out) {
  for (draco::FaceIndex f(0); f < m->mesh->num_faces(); ++f) {
    for (draco::PointIndex corner : m->mesh->face(f)) *out++ = corner.value();
  }
}

KilnDracoAttribute kilnDracoDescribe(const KilnDracoMesh *m, uint32_t id) {
  const draco::PointAttribute *a = m->mesh->GetAttributeByUniqueId(id);
  if (!a) return {};
  return {a->data_type(), a->num_components(), draco::DataTypeLength(a->data_type()) * a->num_components()};
}

int kilnDracoValues(const KilnDracoMesh *m, uint32_t id, uint8_t *out) {
  const draco::PointAttribute *a = m->mesh->GetAttributeByUniqueId(id);
  const size_t size = kilnDracoDescribe(m, id).size;
  if (!a->buffer() || (!a->is_mapping_identity() && a->indices_map_size() < m->mesh->num_points())) return 0;
  for (draco::PointIndex p(0); p < m->mesh->num_points(); ++p, out += size) {
    const draco::AttributeValueIndex value = a->mapped_index(p);
    if (a->GetBytePos(value) + size > a->buffer()->data_size()) return 0;
    memcpy(out, a->GetAddress(value), size);
  }
  return 1;
}

void kilnDracoFree(KilnDracoMesh *m) { delete m; }
