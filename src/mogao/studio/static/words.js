// Everything that the page says, as [English, Chinese].

const WORDS = {
  title: ["Mogao Studio", "莫高画室"],
  language: ["中文", "English"],
  stylize: ["Paint", "绘制"],
  recolor: ["Recolour", "复色"],
  welcome: ["Paint a photo as a Dunhuang mural", "把照片画成敦煌壁画"],
  welcomeRecolor: ["Preview the colours of a faded wall", "预览褪色壁画的原有色彩"],
  dropOrPaste: ["Drop a picture here, or paste one.", "将图片拖到此处，或直接粘贴。"],
  choose: ["Choose a picture", "选择图片"],
  sample: ["Try a sample", "试用示例"],
  private: ["Your pictures stay on this computer.", "图片只在本机处理，不会外传。"],
  credit: ["Sample photo by danielbuechele (Flickr), CC BY 2.0", "示例照片：danielbuechele（Flickr），CC BY 2.0"],
  another: ["Open…", "打开…"],
  tools: ["Tools", "工具"],
  picture: ["The picture", "画面"],
  before: ["Before", "原图"],
  after: ["After", "效果"],
  compare: ["Compare", "对比"],
  compareHint: ["Drag the divider, or move it with the arrow keys.", "拖动分割线，或用方向键移动。"],
  loupe: ["Loupe", "放大镜"],
  loupeHint: ["Point, or use the arrow keys, to see the download's own pixels.", "移动指针或用方向键，查看成品的实际像素。"],
  mask: ["Mask", "蒙版"],
  maskHint: ["Drag, or use the arrow keys and Space.", "拖动涂抹，或用方向键和空格键。"],
  pin: ["Pin", "定色"],
  pinHint: ["Click a colour, or use the arrow keys and Space; then say what it was.", "点选一种颜色（或用方向键和空格键），再指定它原来的颜色。"],
  keep: ["Protect", "保留"],
  change: ["Erase", "擦除"],
  radius: ["Size of the mask's brush", "蒙版笔刷大小"],
  invert: ["Invert", "反选"],
  clear: ["Clear", "清除"],
  style: ["Style", "风格"],
  ownStyle: ["Your own", "自选风格"],
  ownDescription: ["The pigments and the hand of your picture or style file", "取自所选图片或风格文件的色彩与笔法"],
  addReference: ["Add a reference", "添加参考图"],
  hypothesis: ["A computed hypothesis, not a restoration. Only colours change: no line moves.", "结果是计算得出的推测，并非修复。只改变色彩，线条不动。"],
  needsReference: ["Add a picture of the pigments as they were, or pin a colour.", "请添加一张保有原色的参考图，或使用“定色”。"],
  now: ["Now", "现色"],
  was: ["Was", "原色"],
  remove: ["Remove", "移除"],
  controls: ["Adjust", "调整"],
  reset: ["Reset", "重置"],
  strength: ["Strength", "强度"],
  brush: ["Brush", "笔触"],
  color: ["Colour", "设色"],
  hue: ["Hue", "色相"],
  saturation: ["Saturation", "饱和度"],
  value: ["Value", "明度"],
  size: ["Longer side", "长边尺寸"],
  download: ["Download", "下载"],
  format: ["Format", "格式"],
  jpg: ["JPEG", "JPEG"],
  png: ["PNG", "PNG"],
  tif: ["TIFF", "TIFF"],
  webp: ["WebP", "WebP"],
  html: ["Report", "报告"],
  cube: ["LUT", "LUT"],
  cancel: ["Cancel", "取消"],
  command: ["As a command", "等效命令"],
  copy: ["Copy", "复制"],
  copied: ["Copied", "已复制"],
  saveMask: ["Save mask", "保存蒙版"],
  close: ["Close", "关闭"],
  failed: ["That did not work: ", "未能完成："],
  noted: ["Note: ", "提示："],
  tooLarge: ["a file may be at most ", "文件不得超过 "],
  stopped: ["the studio does not answer. Is mogao studio still running?", "画室没有响应。mogao studio 是否仍在运行？"],
};

// The English name, then the Chinese name and description. The English description comes from the server.
const STYLES = {
  dunhuang: ["Dunhuang", "敦煌", "浅色粉壁，矿物重彩，细线勾勒"],
  "earth-red": ["Earth red", "土红", "土红为地，配以牙白、石绿与墨黑"],
  "blue-green": ["Blue-green", "青绿", "沙色为地，敷以石青、石绿"],
  oxidized: ["Oxidised", "变色", "铅色变黑，青色渐褪，轮廓粗重，壁面斑驳"],
  murals: ["Brushed", "笔意敦煌", "敦煌的设色，由 StyMam 以轻淡的笔触绘成"],
  vangogh: ["Van Gogh", "梵高", "卷曲的长笔触，铬黄与钴蓝"],
  ukiyoe: ["Ukiyo-e", "浮世绘", "日本木版画：暖色纸上，平涂设色，细线勾勒"],
  cezanne: ["Cézanne", "塞尚", "斜向排线构成块面，赭、绿与蓝灰"],
  monet: ["Monet", "莫奈", "细碎的光色笔触，不勾线，不用黑"],
  gauguin: ["Gauguin", "高更", "深蓝轮廓之内，平涂炽热的色彩"],
};

let chinese = (localStorage.language ?? navigator.language).startsWith("zh");

export const word = (key) => WORDS[key][+chinese];
export const styleName = (name) => STYLES[name]?.[+chinese] ?? name;
export const styleDescription = (name, english) => (chinese && STYLES[name]?.[2]) || english;

export function switchLanguage() {
  chinese = !chinese;
  localStorage.language = chinese ? "zh" : "en";
}

export function translate() {
  document.documentElement.lang = chinese ? "zh-Hans" : "en";
  document.getElementById("language").lang = chinese ? "en" : "zh-Hans";
  document.title = word("title");
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = word(node.dataset.word);
  for (const node of document.querySelectorAll("[data-style]")) node.textContent = styleName(node.dataset.style);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = word(node.dataset.label);
}
