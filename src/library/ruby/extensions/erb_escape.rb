# The part of ERB that CRuby writes in C.

class ERB
  module Escape
    module_function

    def html_escape(value)
      text = String === value ? value : Perlite.convert(value, String, :to_s)
      return Perlite.escape_html(text) if text.encoding.ascii_compatible?
      Perlite.escape_html(text.encode(Encoding::UTF_8)).encode(text.encoding)
    end
  end
end
