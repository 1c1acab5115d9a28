import OpenAI from "openai";

export const client = (config) =>
  new OpenAI({ apiKey: config.api_key, baseURL: config.base_url, maxRetries: config.max_retries });
