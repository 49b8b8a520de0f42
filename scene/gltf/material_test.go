package gltf_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/kiln-render/kiln/gpu"
	"github.com/kiln-render/kiln/hlms"
	"github.com/kiln-render/kiln/hlms/pbs"
	"github.com/kiln-render/kiln/hlms/unlit"
	"github.com/kiln-render/kiln/internal/testkit/gltftest"
	"github.com/kiln-render/kiln/scene/gltf"
)

func sameDatablock(t *testing.T, got, want *hlms.Datablock) {
	t.Helper()
	same(t, "type", got.Type, want.Type)
	same(t, "properties", got.Properties, want.Properties)
	same(t, "uniforms", got.Uniforms, want.Uniforms)
	same(t, "macroblock", got.Macroblock, want.Macroblock)
	same(t, "blendblock", got.Blendblock, want.Blendblock)
}

func khr(name string, o object) object {
	return object{"extensions": object{"KHR_materials_" + name: o}}
}

func TestMaterialFactorsAndDefaults(t *testing.T) {
	ones := mgl32.Vec3{1, 1, 1}
	glass := func(volume object) object {
		m := khr("transmission", object{"transmissionFactor": 0.5})
		m.Child("extensions")["KHR_materials_volume"] = volume
		return m
	}
	for name, c := range map[string]struct {
		json object
		want func(*pbs.Material)
	}{
		"empty": {object{}, func(*pbs.Material) {}},
		"core": {
			object{
				"pbrMetallicRoughness": object{"baseColorFactor": []float32{0.1, 0.2, 0.3, 0}, "metallicFactor": 0, "roughnessFactor": 0.5},
				"alphaMode":            "MASK", "alphaCutoff": 0, "doubleSided": true,
			},
			func(m *pbs.Material) {
				m.BaseColor, m.Metallic, m.Roughness = mgl32.Vec4{0.1, 0.2, 0.3, 0}, 0, 0.5
				m.Alpha, m.AlphaCutoff, m.DoubleSided = hlms.Mask, 0, true
			},
		},
		"diffuse transmission in a volume": {
			object{"extensions": object{
				"KHR_materials_diffuse_transmission": object{"diffuseTransmissionFactor": 0.5}, "KHR_materials_volume": object{"thicknessFactor": 2},
			}},
			func(m *pbs.Material) {
				m.DiffuseTransmission, m.Volume = &pbs.DiffuseTransmission{Factor: 0.5, Color: ones}, &pbs.Volume{Thickness: 2}
			},
		},
		"dispersion": {
			object{"extensions": glass(object{}).Child("extensions").With("KHR_materials_dispersion", object{"dispersion": 2})},
			func(m *pbs.Material) {
				m.Transmission, m.Volume, m.Dispersion = &pbs.Transmission{Factor: 0.5}, &pbs.Volume{}, &pbs.Dispersion{Strength: 2}
			},
		},
		"blend": {object{"alphaMode": "BLEND"}, func(m *pbs.Material) { m.Alpha = hlms.Blend }},
		"emissive strength": {
			khr("emissive_strength", object{"emissiveStrength": 4}).With("emissiveFactor", []float32{1, 0.5, 0}),
			func(m *pbs.Material) { m.Emissive = mgl32.Vec3{4, 2, 0} },
		},
		"ior of 0": {khr("ior", object{"ior": 0}), func(m *pbs.Material) { m.IOR = 0 }},
		"specular": {khr("specular", object{}), func(m *pbs.Material) { m.Specular = &pbs.Specular{Factor: 1, Color: ones} }},
		"clearcoat": {
			khr("clearcoat", object{"clearcoatFactor": 0.5, "clearcoatRoughnessFactor": 0.25}),
			func(m *pbs.Material) { m.Clearcoat = &pbs.Clearcoat{Factor: 0.5, Roughness: 0.25, NormalScale: 1} },
		},
		"clearcoat of 0": {khr("clearcoat", object{}), func(*pbs.Material) {}},
		"sheen": {
			khr("sheen", object{"sheenColorFactor": []int{0, 1, 0}, "sheenRoughnessFactor": 0.5}),
			func(m *pbs.Material) { m.Sheen = &pbs.Sheen{Color: mgl32.Vec3{0, 1, 0}, Roughness: 0.5} },
		},
		"clear volume": {glass(object{"thicknessFactor": 2, "attenuationDistance": 1e308}), func(m *pbs.Material) {
			m.Transmission, m.Volume = &pbs.Transmission{Factor: 0.5}, &pbs.Volume{Thickness: 2, AttenuationColor: ones}
		}},
		"tinted volume": {glass(object{"thicknessFactor": 2, "attenuationDistance": 3, "attenuationColor": []float32{1, 0.5, 1}}), func(m *pbs.Material) {
			m.Transmission, m.Volume = &pbs.Transmission{Factor: 0.5}, &pbs.Volume{Thickness: 2, AttenuationDistance: 3, AttenuationColor: mgl32.Vec3{1, 0.5, 1}}
		}},
		"iridescence": {khr("iridescence", object{"iridescenceFactor": 1}), func(m *pbs.Material) {
			m.Iridescence = &pbs.Iridescence{Factor: 1, IOR: 1.3, MinThickness: 100, MaxThickness: 400}
		}},
		"anisotropy": {
			khr("anisotropy", object{"anisotropyStrength": 0.5, "anisotropyRotation": 2}),
			func(m *pbs.Material) { m.Anisotropy = &pbs.Anisotropy{Strength: 0.5, Rotation: 2} },
		},
		"specular-glossiness wins over its fallback": {
			khr("pbrSpecularGlossiness", object{"diffuseFactor": []int{0, 0, 1, 1}}).With("pbrMetallicRoughness", object{"baseColorFactor": []int{1, 0, 0, 1}}),
			func(m *pbs.Material) {
				m.BaseColor, m.SpecularGlossiness = mgl32.Vec4{0, 0, 1, 1}, &pbs.SpecularGlossiness{Specular: ones, Glossiness: 1}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, want := gltftest.New(), pbs.Default()
			p, _ := loadPrimitive(t, f, f.Quad().With("material", f.Add("materials", c.json)))
			c.want(&want)
			sameDatablock(t, p.Datablock, want.Datablock())
		})
	}
}

func TestUnlitMaterialWithTransformAndSampler(t *testing.T) {
	f := gltftest.New()
	transform := object{"offset": []int{1, 2}, "rotation": 0.5, "texCoord": 1}
	quad := textured(f, f.Texture(orangePNG).With("extensions", object{"KHR_texture_transform": transform}))
	f.At("materials", 0)["extensions"] = object{"KHR_materials_unlit": object{}}
	f.At("textures", 0)["sampler"] = f.Add("samplers", object{"wrapS": 33071, "wrapT": 33648, "magFilter": 9728, "minFilter": 9729})
	p, _ := loadPrimitive(t, f, quad)

	got := binding(t, p.Datablock, "baseColorMap")
	same(t, "sampler", got.Samplerblock, gpu.Sampler{WrapU: gpu.Clamp, WrapV: gpu.Mirror, Mag: gpu.Nearest, Mip: gpu.NoMipmaps})
	same(t, "the texture keeps its mipmaps", got.Texture.NoMipmaps, false)
	sameDatablock(t, p.Datablock, unlit.Material{Color: mgl32.Vec4{1, 1, 1, 1}, ColorMap: hlms.Map{
		Texture: got.Texture, UVSet: 1, Transform: &hlms.UVTransform{Offset: mgl32.Vec2{1, 2}, Scale: mgl32.Vec2{1, 1}, Rotation: 0.5},
	}}.Datablock())
}

// mapCases has every map: where it is in a material, and how it is bound.
var mapCases = []struct {
	extension, key, sampler string
	srgb                    bool
	placeholder             color.NRGBA
}{
	{"pbr", "baseColorTexture", "baseColorMap", true, white},
	{"pbr", "metallicRoughnessTexture", "metallicRoughnessMap", false, color.NRGBA{255, 255, 0, 255}},
	{"", "normalTexture", "normalMap", false, color.NRGBA{128, 128, 255, 255}},
	{"", "occlusionTexture", "occlusionMap", false, white},
	{"", "emissiveTexture", "emissiveMap", true, color.NRGBA{A: 255}},
	{"specular", "specularTexture", "specularMap", false, white},
	{"specular", "specularColorTexture", "specularColorMap", true, white},
	{"clearcoat", "clearcoatTexture", "clearcoatMap", false, white},
	{"clearcoat", "clearcoatRoughnessTexture", "clearcoatRoughnessMap", false, white},
	{"clearcoat", "clearcoatNormalTexture", "clearcoatNormalMap", false, color.NRGBA{128, 128, 255, 255}},
	{"sheen", "sheenColorTexture", "sheenColorMap", true, white},
	{"sheen", "sheenRoughnessTexture", "sheenRoughnessMap", false, white},
	{"transmission", "transmissionTexture", "transmissionMap", false, white},
	{"volume", "thicknessTexture", "thicknessMap", false, white},
	{"iridescence", "iridescenceTexture", "iridescenceMap", false, white},
	{"iridescence", "iridescenceThicknessTexture", "iridescenceThicknessMap", false, white},
	{"anisotropy", "anisotropyTexture", "anisotropyMap", false, color.NRGBA{255, 128, 255, 255}},
	{"diffuse_transmission", "diffuseTransmissionTexture", "diffuseTransmissionMap", false, white},
	{"diffuse_transmission", "diffuseTransmissionColorTexture", "diffuseTransmissionColorMap", true, white},
	{"pbrSpecularGlossiness", "diffuseTexture", "baseColorMap", true, white},
	{"pbrSpecularGlossiness", "specularGlossinessTexture", "specularGlossinessMap", true, white},
}

// layered returns a material with every layer on, and a function that gives it a map.
func layered() (material object, set func(extension, key string, info object)) {
	material = object{"emissiveFactor": []int{1, 1, 1}, "extensions": object{
		"KHR_materials_clearcoat": object{"clearcoatFactor": 1}, "KHR_materials_sheen": object{"sheenColorFactor": []int{1, 1, 1}},
		"KHR_materials_transmission": object{"transmissionFactor": 1}, "KHR_materials_volume": object{"thicknessFactor": 1},
		"KHR_materials_iridescence": object{"iridescenceFactor": 1}, "KHR_materials_anisotropy": object{"anisotropyStrength": 1},
		"KHR_materials_diffuse_transmission": object{"diffuseTransmissionFactor": 1},
	}}
	return material, func(extension, key string, info object) {
		switch extension {
		case "":
			material[key] = info
		case "pbr":
			material.Child("pbrMetallicRoughness")[key] = info
		default:
			material.Child("extensions").Child("KHR_materials_" + extension)[key] = info
		}
	}
}

func TestEveryMap(t *testing.T) {
	for _, c := range mapCases {
		t.Run(c.key, func(t *testing.T) {
			build := func(info func(*gltftest.File) object) *gltftest.File {
				f := gltftest.New()
				material, set := layered()
				set(c.extension, c.key, info(f))
				f.Show(object{"mesh": f.Mesh(f.Quad().With("material", f.Add("materials", material)))})
				return f
			}
			for _, source := range []struct {
				info    func(*gltftest.File) object
				want    color.NRGBA
				warning string
			}{
				{func(f *gltftest.File) object { return f.Texture(orangePNG) }, orange, ""},
				{func(f *gltftest.File) object { return f.TextureAt("absent.png") }, c.placeholder, "absent.png"},
				{func(f *gltftest.File) object { return f.Texture([]byte("junk")) }, c.placeholder, "not a PNG"},
				{func(f *gltftest.File) object { return f.Texture(orangePNG[:50]) }, c.placeholder, "images[0]"},
			} {
				model := load(t, build(source.info))
				texture := binding(t, model.Nodes[0].Primitives[0].Datablock, c.sampler).Texture
				same(t, "sRGB", texture.SRGB, c.srgb)
				same(t, "texel", firstTexel(t, texture), source.want)
				model.wantWarning(t, source.warning)
			}
			if _, err := try(t, build(func(*gltftest.File) object { return object{"index": 5} }).GLB()); err == nil {
				t.Error("a bad index passed")
			}
		})
	}
}

func TestTooManyMapsIsAWarning(t *testing.T) {
	f := gltftest.New()
	material, set := layered()
	for _, c := range mapCases[:17] {
		set(c.extension, c.key, f.Texture(orangePNG))
	}
	p, model := loadPrimitive(t, f, f.Quad().With("material", f.Add("materials", material)))
	same(t, "textures", len(p.Datablock.Textures), hlms.MaxDatablockTextures)
	model.wantWarning(t, "are left out")
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestImageFormatsAreToldByContent(t *testing.T) {
	bounds, grey := image.Rect(0, 0, 8, 4), color.NRGBA{90, 90, 90, 255}
	filled := func(img draw.Image, c color.Color) []byte {
		draw.Draw(img, bounds, image.NewUniform(c), image.Point{}, draw.Src)
		return gltftest.PNG(img)
	}
	const afterHeader = 33
	for name, c := range map[string]struct {
		data []byte
		want color.NRGBA
	}{
		"16-bit":           {filled(image.NewNRGBA64(bounds), orange), orange},
		"grey":             {filled(image.NewGray(bounds), grey), grey},
		"palette":          {filled(image.NewPaletted(bounds, color.Palette{white, orange}), orange), orange},
		"gamma":            {slices.Concat(orangePNG[:afterHeader], pngChunk("gAMA", []byte{0, 1, 0x86, 0xa0}), orangePNG[afterHeader:]), orange},
		"progressive JPEG": {fixture(t, "progressive.jpg"), orange},
		"lossless WebP":    {fixture(t, "lossless.webp"), orange},
		"lossy WebP":       {fixture(t, "lossy.webp"), orange},
	} {
		f := gltftest.New()
		_, model := loadPrimitive(t, f, textured(f, f.Texture(c.data))) // which calls them all image/png
		texture := baseTexture(t, model.Model)
		got := firstTexel(t, texture)
		off := func(a, b uint8) bool { return max(a, b)-min(a, b) > 2 }
		if texture.Width != 8 || texture.Height != 4 || off(got.R, c.want.R) || off(got.G, c.want.G) || off(got.B, c.want.B) {
			t.Errorf("%s: %d by %d of %v, want %v", name, texture.Width, texture.Height, got, c.want)
		}
	}
}

func TestTextureExtensions(t *testing.T) {
	for extension, want := range map[string]color.NRGBA{"EXT_texture_webp": orange, "MSFT_texture_dds": white} {
		f := gltftest.New()
		f.Use(extension)
		quad := textured(f, f.Texture(gltftest.PNG(gltftest.Solid(1, 1, white))))
		f.At("textures", 0)["extensions"] = object{extension: object{"source": f.Add("images", object{"uri": gltftest.DataURI(fixture(t, "lossless.webp"))})}}
		_, model := loadPrimitive(t, f, quad)
		same(t, extension, firstTexel(t, baseTexture(t, model.Model)), want)
		same(t, "warned", bytes.Contains(model.log.Bytes(), []byte(extension)), extension == "MSFT_texture_dds")
	}
}

func TestOneTextureForEachImageAndColourSpace(t *testing.T) {
	f := gltftest.New()
	for range 3 {
		uri := gltftest.DataURI(orangePNG)
		material := object{"emissiveTexture": f.TextureAt(uri), "normalTexture": f.TextureAt(uri), "occlusionTexture": f.TextureAt("a.png")}
		f.Show(object{"mesh": f.Mesh(f.Quad().With("material", f.Add("materials", material)))})
	}
	model, err := tryFiles(t, map[string][]byte{"model": f.GLB(), "a.png": orangePNG})
	if err != nil {
		t.Fatal(err)
	}
	textures := map[*hlms.Texture]bool{}
	for _, node := range model.Nodes {
		for _, b := range node.Primitives[0].Datablock.Textures {
			textures[b.Texture] = true
		}
	}
	same(t, "textures", len(textures), 3)
}

func TestTexturesAreReadFromTheFileOnDemand(t *testing.T) {
	f := gltftest.New()
	f.Show(object{"mesh": f.Mesh(textured(f, f.Texture(orangePNG)))})
	path, log := f.Write(t, "model.glb"), new(bytes.Buffer)
	t.Chdir(filepath.Dir(path))
	model, err := gltf.Load(t.Context(), "model.glb", logTo(log))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	same(t, "from another folder", firstTexel(t, baseTexture(t, model)), orange)

	f.View([]byte("more"))
	if err := os.WriteFile(path, f.GLB(), 0o600); err != nil {
		t.Fatal(err)
	}
	same(t, "after a change", firstTexel(t, baseTexture(t, model)), white)
	loaded{model, log}.wantWarning(t, "has changed")
}

func TestAPrefetchedImageServesOneDecode(t *testing.T) {
	f := gltftest.New()
	f.Show(object{"mesh": f.Mesh(textured(f, f.Texture(orangePNG)))})
	path, log := f.Write(t, "model.glb"), new(bytes.Buffer)
	options := logTo(log)
	var decodes []func()
	options.Prefetch = func(_ int64, decode func()) { decodes = append(decodes, decode) }
	model, err := gltf.Load(t.Context(), path, options)
	if err != nil || len(decodes) != 1 {
		t.Fatalf("%d images, error %v", len(decodes), err)
	}
	decodes[0]()
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	same(t, "without the file", firstTexel(t, baseTexture(t, model)), orange)
	same(t, "the next time", firstTexel(t, baseTexture(t, model)), white)
}

func TestOnlyMeshesThatBendFindTheirNormalsInTheShader(t *testing.T) {
	for _, c := range []struct {
		normals, morphs bool
		want            int32
	}{{false, true, 1}, {true, true, 0}, {false, false, 0}} {
		f := gltftest.New()
		quad, up := f.Quad(), f.Floats("VEC3", 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1)
		if delete(quad.Child("attributes"), "NORMAL"); c.normals {
			quad.Child("attributes")["NORMAL"] = up
		}
		if c.morphs {
			quad["targets"] = []object{{"POSITION": up}}
		}
		f.Show(object{"mesh": f.Mesh(quad)})
		same(t, "flat_normals", load(t, f).Nodes[0].Primitives[0].Datablock.Properties["flat_normals"], c.want)
	}
}
