// node score.mjs MODEL RAW_INPUT SHAPE_AS_JSON: prints the words, and each output.
import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";
import { readMetadata } from "../../../exports/metadata.mjs";

const [model, input, shape] = process.argv.slice(2);
const bytes = readFileSync(model);
const { words, families } = readMetadata(bytes);

ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(bytes);
const [name] = session.inputNames;
const raw = new Uint8Array(readFileSync(input));
const values = name === "images" ? raw : new Float32Array(raw.buffer);
const given = await session.run({ [name]: new ort.Tensor(values, JSON.parse(shape)) });
const outputs = Object.fromEntries(session.outputNames.map((key) => [key, [...given[key].data]]));
console.log(JSON.stringify({ words, families, outputs }));
