# Escaping for HTML and URLs. 

class CGI
  module Escape
    def escapeHTML(text) = __by_bytes(text) { |plain| Perlite.escape_html(plain) }
    def unescapeHTML(text) = __by_bytes(text) { |plain| Perlite.unescape_html(plain) }
    def escape(text) = Perlite.escape_url(text, "+")
    def escapeURIComponent(text) = Perlite.escape_url(text, "%20")
    def unescape(text, encoding = Encoding::UTF_8) = __labelled(Perlite.unescape_url(text, " "), encoding)
    def unescapeURIComponent(text, encoding = Encoding::UTF_8) = __labelled(Perlite.unescape_url(text, "+"), encoding)
    alias escape_html escapeHTML
    alias h escapeHTML
    alias unescape_html unescapeHTML
    alias escape_uri_component escapeURIComponent
    alias unescape_uri_component unescapeURIComponent

    def escapeElement(text, *elements) = __in_tags(text, elements, "<", /[^<>]*+>?/) { |tag| escapeHTML(tag) }

    def unescapeElement(text, *elements)
      __in_tags(text, elements, "&lt;", /(?>[^&]+|&(?![gl]t;)\w+;)*(?:&gt;)?/) { |tag| unescapeHTML(tag) }
    end
    alias escape_element escapeElement
    alias unescape_element unescapeElement

    private

    def __by_bytes(text)
      text = Perlite.string(text)
      return yield text if text.encoding.ascii_compatible?
      yield(text.encode(Encoding::UTF_8)).encode(text.encoding)
    end

    def __labelled(text, encoding)
      labelled = text.dup.force_encoding(encoding)
      labelled.valid_encoding? ? labelled : text
    end

    def __in_tags(text, elements, opening, rest, &change)
      names = elements.flatten
      names.empty? ? text : text.gsub(%r{#{opening}/?(?:#{names.join("|")})\b#{rest}}im, &change)
    end
  end

  include Escape
  extend Escape
end
