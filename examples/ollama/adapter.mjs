import { Ollama } from "ollama";

export const client = (config) => new Ollama({ host: config.base_url });
