"""The everyday names that a filter may use for types and for metadata. Both peers must read them alike."""

# Metadata is kept under its Dublin Core name.
DUBLIN_CORE_NAMES = {
    "author": "creator",
    "authors": "creator",
    "summary": "description",
    "abstract": "description",
    "lang": "language",
    "license": "rights",
    "licence": "rights",
    "alias": "aliases",
}

_LANGUAGES = {
    "python": "py pyi pyw pyx",
    "javascript": "js mjs cjs jsx",
    "typescript": "ts tsx mts cts",
    "rust": "rs",
    "golang": "go",
    "java": "java",
    "kotlin": "kt kts",
    "c": "c h",
    "c++ cpp": "cc cpp cxx hh hpp hxx",
    "c# csharp": "cs",
    "ruby": "rb",
    "php": "php",
    "swift": "swift",
    "scala": "scala",
    "haskell": "hs",
    "elixir": "ex exs",
    "perl": "pl pm",
    "lua": "lua",
    "julia": "jl",
    "r": "r",
    "sql": "sql",
    "shell bash": "sh bash zsh fish",
    "powershell": "ps1",
}
# Each family's names, and its types.
_FAMILIES = _LANGUAGES | {
    "code": " ".join(_LANGUAGES.values()),
    "word": "doc docx docm dotx dotm odt ott rtf pages",
    "excel spreadsheet sheet": "xls xlsx xlsm xlsb xltx ods numbers csv tsv",
    "powerpoint presentation slide": "ppt pptx pptm ppsx potx odp key",
    "email e-mail mail": "eml emlx msg mbox",
    "markdown": "md mdx mdown mkd qmd rmd",
    "text": "txt",
    "web webpage htm": "html htm xhtml mht mhtml",
    "ebook book": "epub mobi azw3",
    "notebook jupyter": "ipynb",
    "latex": "tex",
    "yaml yml": "yaml yml",
    "subtitle": "srt vtt",
    "calendar": "ics",
    "contact": "vcf",
    "jpg jpeg": "jpg jpeg",
    "tif tiff": "tif tiff",
    "image picture photo": "jpg jpeg png gif webp heic heif avif tif tiff bmp svg",
    "audio music": "mp3 m4a flac wav ogg opus aac",
    "video movie": "mp4 m4v mov mkv webm avi",
    "archive": "zip tar gz tgz bz2 xz zst 7z rar",
}
TYPE_FAMILIES = {name: frozenset(types.split()) for names, types in _FAMILIES.items() for name in names.split()}


def types_meant(name: str) -> frozenset[str]:
    """A type stands for itself, and a family, in the singular or plural, for its types too."""
    name = name.lower().removeprefix("*").removeprefix(".")
    singular = name.removesuffix("s") if len(name) > 3 else name  # rs is not the plural of r
    return TYPE_FAMILIES.get(name, TYPE_FAMILIES.get(singular, frozenset())) | {name, singular}
