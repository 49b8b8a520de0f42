// A C face for Draco's C++ decoder. No exception crosses it.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KilnDracoMesh KilnDracoMesh;

typedef struct {
  KilnDracoMesh *mesh; // NULL on failure
  uint32_t points, faces;
  int too_large;
  char error[160];
} KilnDracoResult;

typedef struct {
  int type, components, size; // size is the bytes in one value; 0 if absent
} KilnDracoAttribute;

KilnDracoResult kilnDracoDecode(const void *data, size_t size, uint32_t max_points, uint32_t max_faces);
void kilnDracoIndices(const KilnDracoMesh *mesh, uint32_t *out);
KilnDracoAttribute kilnDracoDescribe(const KilnDracoMesh *mesh, uint32_t id);
int kilnDracoValues(const KilnDracoMesh *mesh, uint32_t id, uint8_t *out);
void kilnDracoFree(KilnDracoMesh *mesh);

#ifdef __cplusplus
}
#endif
