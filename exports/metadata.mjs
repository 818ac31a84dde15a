// Reads an exported model's metadata from its bytes, since onnxruntime-web offers no way to.
// It needs no package, so it can be copied into another program by itself.

const METADATA = 14, KEY = 1, VALUE = 2; // Field numbers in onnx.proto.
const NOT_A_MODEL = "This is not a whole model from showtell. Make one with `showtell export`.";

/** `{words, families, scores, ...}`, from the model as an ArrayBuffer or a Uint8Array. */
export function readMetadata(model) {
  const bytes = model instanceof Uint8Array ? model : new Uint8Array(model);
  const metadata = {}, decoder = new TextDecoder();
  for (const [number, content] of fields(bytes)) {
    if (number !== METADATA) continue;
    const entry = new Map(fields(content));
    metadata[decoder.decode(entry.get(KEY))] = decoder.decode(entry.get(VALUE));
  }
  if (!("words" in metadata)) throw new Error(NOT_A_MODEL);
  for (const key of ["words", "families", "scores", "learners", "perceiver", "space", "versions"]) {
    if (key in metadata) metadata[key] = JSON.parse(metadata[key]);
  }
  return metadata;
}

/** A protobuf message's fields that hold bytes, as [number, bytes]. The weights are not copied. */
function* fields(bytes) {
  let at = 0;
  function varint() {
    for (let value = 0, scale = 1; at < bytes.length; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error(NOT_A_MODEL);
  }
  while (at < bytes.length) {
    const tag = varint(), value = varint(), wireType = tag & 7;
    if (wireType === 0) continue;
    if (wireType !== 2 || at + value > bytes.length) throw new Error(NOT_A_MODEL);
    yield [tag >> 3, bytes.subarray(at, (at += value))];
  }
}
