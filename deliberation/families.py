"""Which family a self-declared model belongs to. Models of one family tend to make the same mistakes."""

import re

from testgraph.kernel.text import name_key

_NAMES = {
    "openai": "openai gpt chatgpt codex o1 o3 o4",
    "anthropic": "anthropic claude opus sonnet haiku",
    "google": "google gemini gemma bard deepmind",
    "meta": "meta llama codellama",
    "mistral": "mistral mistralai mixtral codestral ministral devstral magistral",
    "alibaba": "alibaba qwen qwq",
    "deepseek": "deepseek",
    "xai": "xai grok",
    "microsoft": "microsoft phi",
    "cohere": "cohere aya",
    "moonshot": "moonshot moonshotai kimi",
    "amazon": "amazon nova",
}
_FAMILY_OF = {name: family for family, names in _NAMES.items() for name in names.split()}
# These serve other makers' models, so they say nothing about the family.
_HOSTS = {"azure", "bedrock", "aws", "vertex", "vertex_ai", "openrouter", "ollama", "groq", "together", "github"}


def family_of(source_model: str) -> str:
    *vendors, model = [part.strip() for part in name_key(source_model).split("/")]
    vendor = next((name for name in vendors if name and name not in _HOSTS), "")
    words = re.findall(r"\bo\d\b|[^\W\d_]+", (vendor or model).replace("x-ai", "xai"))
    known = next((_FAMILY_OF[word] for word in words if word in _FAMILY_OF), None)
    return (known or vendor or next(iter(words), "unknown"))[:60]
